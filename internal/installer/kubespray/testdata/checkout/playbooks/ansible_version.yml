- hosts: all
  gather_facts: false
  run_once: true
  vars: {minimal_ansible_version: 2.11.0, maximal_ansible_version: 3.0.0}
  tasks:
    - name: Ansible is in range
      assert:
        msg: Use an Ansible from {{ minimal_ansible_version }} on
        that:
          - ansible_version.string is version(minimal_ansible_version, '>=')
          - ansible_version.string is version(maximal_ansible_version, '<')
