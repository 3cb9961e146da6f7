- hosts: localhost
  connection: local
  become: false
  gather_facts: false
  tasks:
    # An Ansible that is too old for the plugin still says this much.
    - name: version
      debug:
        msg: "{{ ansible_version.full }}"
    - name: evaluate
      gapready_kubespray:
