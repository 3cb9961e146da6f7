- hosts: "{{ gapready_host }}"
  become: false
  gather_facts: false
  tasks:
    # The colon keeps Ansible from turning the JSON back into a value.
    - debug:
        msg: ":{{ gapready_value | to_json }}"
