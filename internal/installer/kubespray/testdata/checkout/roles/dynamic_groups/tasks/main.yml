- group_by: {key: k8s_cluster}
  when: "'kube_node' in group_names or 'kube_control_plane' in group_names"
