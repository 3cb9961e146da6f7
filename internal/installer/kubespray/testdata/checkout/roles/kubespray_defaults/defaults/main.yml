kube_version: 1.34.3
kube_pods_subnet: 10.1.0.0/16
kube_service_addresses: 10.2.0.0/16
kube_proxy_mode: ipvs
kube_network_plugin: calico
container_manager: containerd
helm_enabled: false
local_path_provisioner_enabled: false
approver_enabled: false
ping_access_ip: true
rhel_enable_repos: true
credentials_dir: "{{ inventory_dir }}/credentials"
join_token: "{{ lookup('password', credentials_dir + '/token') }}"
image_arch: "{{ {'x86_64': 'amd64', 'aarch64': 'arm64'}[ansible_facts['architecture']] }}"

download_cache_dir: /nonexistent/cache
download_localhost: false
download_delegate: "{{ 'localhost' if download_localhost else groups.kube_control_plane[0] }}"

dl_k8s_io_url: https://dl.k8s.io
get_helm_url: https://get.helm.sh
kube_image_repo: registry.k8s.io
quay_image_repo: quay.io
docker_image_repo: docker.io
cilium_operator_image_repo: "{{ quay_image_repo }}/cilium/operator"
cilium_operator_image_tag: v1.0.0

# Each file holds its own name, version and arch.
kubelet_sums:
  amd64: {1.34.3: "{{ 'kubelet 1.34.3 amd64' | hash('sha256') }}", 1.33.1: "{{ 'kubelet 1.33.1 amd64' | hash('sha256') }}"}
  arm64: {1.34.3: "{{ 'kubelet 1.34.3 arm64' | hash('sha256') }}", 1.33.1: "{{ 'kubelet 1.33.1 arm64' | hash('sha256') }}"}

downloads:
  kubelet:
    enabled: true
    url: "{{ dl_k8s_io_url }}/{{ kube_version }}/{{ image_arch }}/kubelet"
    dest: /opt/kubelet-{{ kube_version }}-{{ image_arch }}
    checksum: sha256:{{ kubelet_sums[image_arch][kube_version] }}
    groups: [k8s_cluster]
  helm:
    enabled: "{{ helm_enabled }}"
    url: "{{ get_helm_url }}/3.0.0/{{ image_arch }}/helm"
    dest: /opt/helm
    sha256: "{{ ('helm 3.0.0 ' + image_arch) | hash('sha256') }}"
    groups: [kube_control_plane]
  calico:
    enabled: "{{ kube_network_plugin == 'calico' }}"
    container: true
    repo: "{{ quay_image_repo }}/calico/node"
    tag: v3.0.0
    groups: [k8s_cluster]
  flannel:
    enabled: "{{ kube_network_plugin == 'flannel' }}"
    container: true
    repo: "{{ docker_image_repo }}/flannel/flannel"
    tag: v0.1.0
    groups: [k8s_cluster]
