- slurp: {src: /etc/resolv.conf}
  register: resolver
- set_fact: {token: "{{ join_token }}"}
- shell: touch {{ playbook_dir }}/ran
  check_mode: false
  delegate_to: localhost
- {name: name servers, set_fact: {servers: "{{ [] + upstream_dns_servers | default([]) }}"}}
