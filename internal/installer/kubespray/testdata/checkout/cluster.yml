# A small installer of our own, laid out as Kubespray is. It is only ever evaluated.
- import_playbook: playbooks/ansible_version.yml

- hosts: all
  gather_facts: false
  roles: [dynamic_groups, validate_inventory]

- hosts: k8s_cluster:etcd
  gather_facts: false
  roles:
    - kubespray_defaults
    - system_packages
    - kubernetes/preinstall
    - {role: container-engine/containerd, when: container_manager == 'containerd'}
    - {role: container-engine/docker, when: container_manager == 'docker'}

- hosts: kube_control_plane[0]
  gather_facts: false
  roles:
    - kubespray_defaults
    - {role: network_plugin/cilium, when: kube_network_plugin == 'cilium'}
    - {role: kubernetes-apps/local_path, when: local_path_provisioner_enabled}
    - {role: kubernetes-apps/approver, when: approver_enabled}
