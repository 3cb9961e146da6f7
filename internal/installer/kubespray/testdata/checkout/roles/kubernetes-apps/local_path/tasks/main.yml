- template: {src: "{{ item }}.j2", dest: "/opt/{{ item }}"}
  with_items: [helper.yml]
