- hosts: "{{ gapready_host }}"
  become: false
  gather_facts: false
  tasks:
    - name: login
      debug:
        msg: "|{{ ansible_host | default('') }}|{{ ansible_port | default('') }}|{{ ansible_user | default('') }}|{{ ansible_ssh_private_key_file | default('') }}"
