# One task and no module, so a node needs no Python and the controller no netaddr.
- hosts: "{{ gapready_hosts | default('all') }}"
  gather_facts: false
  strategy: linear
  any_errors_fatal: false
  debugger: never
  tasks:
    - name: job
      tags: always
      gapready_job:
