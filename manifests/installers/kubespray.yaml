schema: 1
name: kubespray
title: Kubespray

recognise:
  any_of: [[cluster.yml, roles]]

inventories: ["inventory/*/*.ini", "inventory/*/hosts.y*ml", "inventory/*/inventory.y*ml"]

sources: used

playbooks:
  format: kubespray
  within: [kubespray-*, outputs/kubespray-*]
  beside: [rpms/local, debs/local]
  oldest: "2.20"
  newest: "2.32"
  groups: [k8s_cluster, k8s-cluster, kube_node, kube-node, kube_control_plane, kube-master, calico_rr, calico-rr, etcd]
  jump_host: bastion
  defaults:
    - kube_proxy_mode=ipvs
    - container_manager=containerd
    - kube_network_plugin=calico
    - ping_access_ip=true
    - use_oracle_public_repo=true
    - loadbalancer_apiserver_type=nginx

  # A variable that a release does not define is passed over.
  downloads:
    - names: [kubeadm_download_url, kubelet_download_url, cni_download_url, crictl_download_url]
      groups: &cluster [k8s_cluster, k8s-cluster, kube_node, kube-node, kube_control_plane, kube-master, calico_rr, calico-rr]
    - {names: kubectl_download_url, groups: &control [kube_control_plane, kube-master]}
    - {names: etcd_download_url, groups: etcd, if: etcd_deployment_type = host}
    - {names: [containerd_download_url, runc_download_url, nerdctl_download_url], groups: *cluster, if: container_manager = containerd}
    - {names: [crio_download_url, skopeo_download_url], groups: *cluster, if: container_manager = crio}
    - {names: cri_dockerd_download_url, if: container_manager = docker}
    - {names: docker_rh_repo_base_url, when: &rpm {family: rpm}, unless: &fedora {id: fedora}, if: container_manager = docker}
    - {names: docker_fedora_repo_base_url, when: *fedora, if: container_manager = docker}
    - {names: docker_ubuntu_repo_base_url, when: &ubuntu {id: ubuntu}, if: container_manager = docker}
    - {names: docker_debian_repo_base_url, when: {id: debian}, if: container_manager = docker}
    - {names: calicoctl_download_url, groups: *cluster, if: kube_network_plugin = calico}
    - {names: calico_crds_download_url, groups: *control, if: [kube_network_plugin = calico, calico_datastore = kdd]}
    - {names: ciliumcli_download_url, groups: *cluster, if: kube_network_plugin = cilium}
    - {names: helm_download_url, groups: *control, if: helm_enabled is true}
    - {names: krew_download_url, groups: *control, if: krew_enabled is true}
    - {names: crun_download_url, groups: *cluster, if: crun_enabled is true}
    - {names: youki_download_url, groups: *cluster, if: youki_enabled is true}
    - {names: kata_containers_download_url, groups: *cluster, if: kata_containers_enabled is true}
    - {names: [gvisor_runsc_download_url, gvisor_containerd_shim_runsc_download_url], groups: *cluster, if: gvisor_enabled is true}
    - {names: [yq_download_url, argocd_install_url], groups: *control, if: argocd_enabled is true}
    - {names: gateway_api_crds_download_url, groups: *control, if: gateway_api_enabled is true}
    - {names: prometheus_operator_crds_download_url, groups: *control, if: prometheus_operator_crds_enabled is true}
  registries:
    - {names: [kube_image_repo, pod_infra_image_repo, coredns_image_repo], groups: *cluster}
    - {names: nodelocaldns_image_repo, groups: *cluster, if: enable_nodelocaldns is true}
    - {names: dnsautoscaler_image_repo, groups: *control, if: enable_dns_autoscaler is true}
    - {names: etcd_image_repo, groups: etcd, if: etcd_deployment_type != host}
    - {names: nginx_image_repo, groups: &workers [kube_node, kube-node], if: [loadbalancer_apiserver_type = nginx, loadbalancer_apiserver_localhost is true]}
    - {names: nginx_image_repo, groups: *workers, if: [loadbalancer_apiserver_type = nginx, loadbalancer_apiserver is false, loadbalancer_apiserver_localhost is unset]}
    - {names: haproxy_image_repo, groups: *workers, if: [loadbalancer_apiserver_type = haproxy, loadbalancer_apiserver_localhost is true]}
    - {names: haproxy_image_repo, groups: *workers, if: [loadbalancer_apiserver_type = haproxy, loadbalancer_apiserver is false, loadbalancer_apiserver_localhost is unset]}
    - {names: [calico_node_image_repo, calico_cni_image_repo, calico_policy_image_repo], groups: *cluster, if: kube_network_plugin = calico}
    - {names: [cilium_image_repo, cilium_operator_image_repo], groups: *cluster, if: kube_network_plugin = cilium}
    - {names: [flannel_image_repo, flannel_init_image_repo], groups: *cluster, if: kube_network_plugin = flannel}
    - {names: kube_ovn_container_image_repo, groups: *cluster, if: kube_network_plugin = kube-ovn}
    - {names: kube_router_image_repo, groups: *cluster, if: kube_network_plugin = kube-router}
    - {names: weave_kube_image_repo, groups: *cluster, if: kube_network_plugin = weave}
    - {names: multus_image_repo, groups: *cluster, if: kube_network_plugin_multus is true}
    - {names: kube_vip_image_repo, groups: *control, if: kube_vip_enabled is true}
    - {names: registry_image_repo, groups: *workers, if: registry_enabled is true}
    - {names: metrics_server_image_repo, groups: *control, if: metrics_server_enabled is true}
    - {names: local_path_provisioner_image_repo, groups: *workers, if: local_path_provisioner_enabled is true}
    - {names: local_volume_provisioner_image_repo, groups: *workers, if: local_volume_provisioner_enabled is true}
    - {names: ingress_nginx_controller_image_repo, groups: *workers, if: ingress_nginx_enabled is true}
    - {names: cert_manager_controller_image_repo, groups: *workers, if: cert_manager_enabled is true}
    - {names: metallb_controller_image_repo, groups: *control, if: metallb_enabled is true}
    - {names: dashboard_image_repo, groups: *control, if: dashboard_enabled is true}
  # From 2.25 on, bootstrap picks its tasks by the system's ID, and has none for "ol".
  online:
    - {names: use_oracle_public_repo, before: "2.25", when: &oracle {id: ol}}
  detours: [http_proxy, https_proxy, download_localhost, download_force_cache, skip_downloads]
  mirrors: [containerd_registries_mirrors, containerd_registries, crio_registries]

packages:
  skip_installed: true
  keeps_apt_lists: true
  table:
    - names: [bash-completion, curl, e2fsprogs, ebtables, openssl, rsync, socat, tar, unzip, xfsprogs]

    # The container runtime and kube-proxy. Before 2.25, a host's groups made no difference.
    - {names: conntrack, before: "2.25", unless: &amazon {id: amzn}}
    - {names: conntrack, since: "2.25", before: "2.27", groups: *cluster}
    - {names: conntrack, since: "2.27", unless: &euler {id: openEuler}, groups: *cluster}
    - {names: conntrack-tools, before: "2.25", when: *amazon}
    - {names: conntrack-tools, since: "2.25", when: *amazon, groups: *cluster}
    - {names: [conntrack-tools, device-mapper], since: "2.27", when: *euler, groups: *cluster}
    - {names: iptables, before: "2.25", when: &debian11 {id: debian, version: 11}}
    - {names: iptables, since: "2.21", before: "2.25", when: *fedora}
    - {names: iptables, since: "2.23", before: "2.25", when: &debian12 {id: debian, version: 12}}
    - {names: iptables, since: "2.25", groups: *cluster}
    - {names: iptables, since: "2.27"}
    - {names: [ipvsadm, ipset], before: "2.25", if: kube_proxy_mode = ipvs}
    - {names: ipvsadm, since: "2.25", before: "2.32", groups: *cluster, if: kube_proxy_mode = ipvs}
    - {names: ipvsadm, since: "2.32", groups: *cluster, if: [kube_proxy_mode = ipvs, kube_proxy_remove is false]}
    - {names: ipset, since: "2.25", groups: *cluster, if: kube_proxy_mode != ipvs}
    - {names: nftables, since: "2.28", before: "2.32", groups: *cluster, if: kube_proxy_mode = nftables}
    - {names: nftables, since: "2.32", groups: *cluster, if: [kube_proxy_mode = nftables, kube_proxy_remove is false]}

    # RPM systems.
    - {names: [device-mapper-libs, libseccomp], before: "2.25", when: *rpm}
    - {names: container-selinux, before: "2.25", when: *rpm, unless: *amazon}
    - {names: nss, before: "2.25", when: *rpm, unless: *fedora}
    - {names: [device-mapper-libs, libseccomp, nss], since: "2.25", before: "2.27", when: *rpm, groups: *cluster}
    - {names: container-selinux, since: "2.25", when: *rpm, groups: *cluster}
    - {names: [libseccomp, nss], since: "2.27", when: *rpm}
    - {names: device-mapper-libs, since: "2.27", when: *rpm, unless: *euler}
    - {names: iproute, since: "2.27", when: {id: [centos, rhel, amzn, fedora, openEuler]}}
    - {names: iproute, since: "2.28", when: *rpm}

    # SELinux's Python module. Kylin's "V10" is no number, so it counts as older than 8.
    - {names: libselinux-python, when: *amazon}
    - {names: libselinux-python3, when: *fedora}
    - {names: libselinux-python, before: "2.25", when: [&el7 {family: rpm, version: 7}, &kylin {id: kylin}]}
    - {names: libselinux-python, before: "2.28", when: {id: centos, version: 7}}
    - {names: libselinux-python, since: "2.26.1", before: "2.28", when: {id: rhel, version: 7}}
    - {names: python3-libselinux, before: "2.25", when: *rpm, unless: [*el7, *kylin, *amazon, *fedora]}
    - {names: python3-libselinux, before: "2.28", when: *euler}
    - {names: python3-libselinux, when: &redhat {id: [centos, rhel]}, unless: *el7}
    - {names: python3-libselinux, since: "2.26", when: *redhat}

    # Debian and Ubuntu. Before 2.25, a Debian without a list of its own got that of Debian 10.
    - {names: [apparmor, apt-transport-https], when: &deb {family: deb}}
    - {names: software-properties-common, before: "2.29", when: *deb}
    - {names: software-properties-common, when: *deb, unless: {id: debian, version: 13}}
    - {names: [dbus, libseccomp2], before: "2.25", when: *deb}
    - {names: libseccomp2, since: "2.25", when: *deb, groups: *cluster}
    - {names: iproute2, since: "2.27", when: *deb}
    - {names: [aufs-tools, python-apt], before: "2.23", when: *debian12}
    - {names: [aufs-tools, python-apt], before: "2.25", when: *deb, unless: [*ubuntu, *debian11, *debian12]}
    - {names: [aufs-tools, python-apt], since: "2.25", when: &debian10 {id: debian, version: 10}, groups: *cluster}
    - {names: python-apt, since: "2.27", when: *debian10}
    - {names: python3-apt, when: [*ubuntu, *debian11]}
    - {names: [python3-apt, mergerfs], since: "2.23", when: *debian12}
    - {names: python3-apt, since: "2.25", before: "2.27", when: *deb}
    - {names: python3-apt, since: "2.27", when: *deb, unless: *debian10}
    - {names: gnupg, before: "2.25", when: *debian11}
    - {names: gnupg, since: "2.23", before: "2.25", when: *debian12}
    - {names: gnupg, since: "2.25", when: [*debian11, *debian12], groups: *cluster}

    # What a setting adds.
    - {names: chrony, when: *rpm, if: [ntp_enabled is true, ntp_package is false]}
    - {names: ntp, when: *deb, if: [ntp_enabled is true, ntp_package is false]}
    - {names: chrony, if: [ntp_enabled is true, ntp_package = chrony]}
    - {names: ntp, if: [ntp_enabled is true, ntp_package = ntp]}
    - {names: ntpsec, if: [ntp_enabled is true, ntp_package = ntpsec]}
    - {names: tzdata, if: [ntp_enabled is true, ntp_timezone is true]}
    - {names: epel-release, when: *rpm, if: epel_enabled is true}
    - {names: iputils, before: "2.28", when: *rpm, if: [access_ip is true, ping_access_ip is true, ignore_assert_errors is false]}
    - {names: iputils-ping, before: "2.28", when: *deb, if: [access_ip is true, ping_access_ip is true, ignore_assert_errors is false]}
    - {names: ceph-common, before: "2.28", if: rbd_provisioner_enabled is true}
    - {names: zstd, since: "2.32", if: kata_containers_enabled is true}
    - {names: PyYAML, since: "2.23", when: [*el7, *amazon], groups: *control, if: helm_enabled is true}
    - {names: python3-pyyaml, since: "2.23", when: *rpm, unless: [*el7, *amazon], groups: *control, if: helm_enabled is true}
    - {names: python3-yaml, since: "2.23", when: *deb, groups: *control, if: helm_enabled is true}
    - {names: oracle-epel-release-el7, before: "2.25", when: {id: ol, version: 7}, if: use_oracle_public_repo is true}
    - {names: oracle-epel-release-el8, before: "2.25", when: {id: ol, version: 8}, if: use_oracle_public_repo is true}
    - {names: oracle-epel-release-el9, before: "2.25", when: {id: ol, version: 9}, if: use_oracle_public_repo is true}

    # For systems that gapready does not judge. They stand here so that a checkout's list has no name that is new.
    - {names: [apparmor-parser, python-cryptography, python3-cryptography], when: {id: [opensuse-leap, opensuse-tumbleweed]}}
    - {names: containers-basic, when: {id: clear-linux-os}}

  # The role asks for ping only once a fact is cached, which is from the second run on.
  optional_table:
    - {names: iputils, since: "2.28", when: *rpm, if: ping_access_ip is true}
    - {names: iputils-ping, since: "2.28", when: *deb, if: ping_access_ip is true}
  unjudged_table:
    - {names: [docker-ce, containerd.io], if: container_manager = docker}
    - {names: cri-o, before: "2.21", if: container_manager = crio}
    - {names: wireguard-tools, groups: *cluster, if: calico_wireguard_enabled is true}

python:
  ansible: used
  requirements: requirements.txt
  roles: roles
  modules:
    - name: netaddr
    - name: jmespath
  spare: [pbr, ruamel.yaml, bcrypt, passlib]

basis:
  - fact: The packages of each release, system, group and setting. Ansible 2.17 evaluated the roles' own conditions for 15 releases and 16 systems.
    from: source
    where: "kubernetes-sigs/kubespray v2.20.0 to v2.31.0 and 46dbdd39: the roles bootstrap_os, system_packages, kubernetes/preinstall and kubernetes-apps/helm"
  - {fact: "A system outside those 16 gets the packages of its family", from: inferred}
  - {fact: "The variables that hold addresses, and when each is used", from: source, where: "the map `downloads` in the roles' defaults; docs/operations/offline-environment.md"}
  - {fact: It needs netaddr and jmespath on the controller, from: source, where: requirements.txt}
  - {fact: The checkout lies beside rpms/local or debs/local, from: source, where: kubespray-offline/kubespray-offline 2ef41a1}
