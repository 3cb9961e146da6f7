- name: Control plane exists
  run_once: true
  assert: {that: "groups.get('kube_control_plane', []) | length > 0"}
- name: Odd etcd
  run_once: true
  assert: {that: groups.etcd | length is odd}
- name: Ranges differ
  run_once: true
  assert:
    that: kube_pods_subnet != kube_service_addresses
    msg: Pods and services share {{ kube_pods_subnet }}
- name: Version is supported
  assert: {that: "kube_version is version('1.30.0', '>=')"}
