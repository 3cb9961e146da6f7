- raw: cat /etc/os-release
  register: release
- include_tasks: rhel.yml
  when: "'ID=\"rhel\"' in release.stdout_lines"
- package: {name: [socat, "{{ 'nss' if ansible_os_family == 'RedHat' else 'apparmor' }}"]}
- package: {name: "{{ item }}"}
  loop: [ipset, nftables]
  when: [kube_proxy_mode == 'nftables', "'k8s_cluster' in group_names"]
- package: {name: firewalld, state: absent}
