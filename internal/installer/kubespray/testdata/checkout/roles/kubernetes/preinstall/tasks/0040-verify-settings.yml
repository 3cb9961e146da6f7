- name: Host name
  assert: {that: inventory_hostname == inventory_hostname | lower}
- name: Own address
  assert: {that: ip in ansible_all_ipv4_addresses}
  when: ip is defined
- name: Memory
  assert: {that: ansible_memtotal_mb >= 1024}
- name: Name server
  assert: {that: "'nameserver' in resolver.content | b64decode"}
- command: ping -c1 {{ inventory_hostname }}
  when: ping_access_ip
