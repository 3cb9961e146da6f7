# Each task is named after the expression that it evaluates.
- hosts: all
  connection: local
  become: false
  gather_facts: false
  strategy: linear
  debugger: never
  ignore_errors: true
  tags: always
  tasks:
    - name: python
      gapready_python:
    - name: ipaddr('net')
      debug: {msg: "{{ '10.0.0.0/8' | ipaddr('net') }}"}
    - name: ipaddr('private')
      debug: {msg: "{{ '10.0.0.0/8' | ipaddr('private') }}"}
    - name: ansible.utils.ipaddr('net')
      debug: {msg: "{{ '10.0.0.0/8' | ansible.utils.ipaddr('net') }}"}
    - name: ansible.utils.ipaddr('private')
      debug: {msg: "{{ '10.0.0.0/8' | ansible.utils.ipaddr('private') }}"}
