schema: 1
name: kubekey-4
title: KubeKey 4

recognise:
  program: kk
  modules: [github.com/kubesphere/kubekey/v4]
  any_of: [[kubekey/kubekey/repository]]

images:
  folder: kubekey/kubekey/repository
  flat: true
  rules:
    - when: {id: kylin, version_has: Tercel}
      path: kylin-v10SP1-rpms-{arch}.iso
    - when: {id: kylin, version_has: Sword}
      path: kylin-v10SP2-rpms-{arch}.iso
    - when: {id: kylin, version_has: Lance}
      path: kylin-v10SP3-rpms-{arch}.iso
    - when: {id: kylin, version_has: Halberd}
      path: kylin-v10SP3-2403-rpms-{arch}.iso
    - when: {id: kylin}
      path: kylin-{version_id_lower}-rpms-{arch}.iso
    # No dash before the version, although the published images have one.
    - when: {id_like: rhel fedora}
      path: "{id}{version_id}-rpms-{arch}.iso"
    - when: {id_like: debian}
      path: "{id_lower}-{version_id}-debs-{arch}.iso"
    # Debian has no ID_LIKE, so it lands here too.
    - path: "{id_lower}-{version_id}-rpms-{arch}.iso"

artifact:
  into: kubekey/kubekey
  holds: [repository, images, kube, etcd, cni, helm, crictl, docker, containerd, runc, registry, cri-dockerd,
    storageclass, image-registry, manifests.yaml]
  leaves: [kube, repository]

sources: replaced

packages:
  required:
    all: [socat, conntrack, ipset, ebtables, chrony, ipvsadm]
  skip_installed: true
  only_on:
    - id: kylin
    - id_like: [debian, rhel fedora]

leftovers:
  mounts: [/tmp/kubekey]
  files: [/etc/yum.repos.d/CentOS-local.repo, /etc/apt/sources.list.d/kubekey.list]
  backups:
    - {of: /etc/yum.repos.d, pattern: /etc/yum.repos.d.kubekey.bak-*}
    - {of: /etc/apt/sources.list, pattern: /etc/apt/sources.list.kubekey-*.bak}
    - {of: /etc/apt/sources.list.d, pattern: /etc/apt/sources.list.d.kubekey-*.bak}
  processes: [kk]

python:
  ansible: unused

install:
  format: kubekey-4
  releases:
    - {name: v4.0.0, commit: 9c4c4304ffee662bbeaf56158a43c841642fa4fd}
    - {name: v4.0.1, commit: 423d9f1b33010a16ec848f12cc6c4dce25bfcf26}
    - {name: v4.0.2, commit: bd780ee397ff2abcc5d03975c32dae056ddb86c5}
    - {name: v4.0.3, commit: fd08c8caab8116f87810b5cde3313a7cbacc53fb}
    - {name: v4.0.4, commit: 254b4ff4ec3aead30270f3fa82d8ac2d5b069eab}
    - {name: v4.0.5, commit: 9c3c07659992c4054ee2ae204a1a8b17e1cbaf75}
    - {name: v4.0.6, commit: ee6a16ac1ad781bec21c5f2594b814d5dfadc0e8}

  defaults:
    - set: [cni.type=calico, etcd.deployment_type=external, dns.nodelocaldns.enabled=true, storage_class.local.enabled=true,
        kubernetes.control_plane_endpoint.haproxy.image.tag=2.9.6-alpine, kubernetes.control_plane_endpoint.kube_vip.image.tag=v0.7.2]
    - when: release >= v4.0.0
      set: [kubernetes.kube_version=v1.33.1, cluster_require.min_kernel_version=4.9.17]
    - {when: release >= v4.0.4, set: kubernetes.kube_version=v1.34.3}
    - {when: release >= v4.0.0, set: 'cluster_require.supported_os_distributions=ubuntu "centos"'}
    - {when: release >= v4.0.2, set: 'cluster_require.supported_os_distributions=ubuntu "centos" "kylin"'}
    - {when: release >= v4.0.3, set: 'cluster_require.supported_os_distributions=ubuntu "centos" "kylin" "rocky"'}
    - {when: release >= v4.0.6, set: 'cluster_require.supported_os_distributions=ubuntu debian "centos" "kylin" "rocky"'}
    # The versions for each minor release of Kubernetes: a row has what differs from the rows above it that apply.
    - when: [release >= v4.0.0]
      set: [kubernetes.helm_version=v3.8.2, etcd.etcd_version=v3.5.4, cri.container_manager=docker, cri.crictl_version=v1.23.0,
        cri.docker_version=20.10.18, cri.cridockerd_version=v0.3.10, cri.containerd_version=v1.6.8, cri.runc_version=v1.1.4,
        cni.calico_version=v3.24.5, cni.cilium_version=1.14.19, cni.kubeovn_version=1.10.0, cni.hybridnet_version=0.6.8,
        image_registry.keepalived_version=2.0.20, image_registry.harbor_version=v2.6.3,
        image_registry.dockercompose_version=v2.12.2, image_registry.docker_registry_version=2.8.3,
        storage_class.nfs_provisioner_version=4.0.2]
    - when: [release >= v4.0.0, kubernetes.kube_version >= v1.24]
      set: [kubernetes.helm_version=v3.10.3, etcd.etcd_version=v3.5.6, cri.container_manager=containerd,
        cri.crictl_version=v1.24.0, cri.docker_version=20.10.24, cri.cridockerd_version=v0.3.1, cri.containerd_version=v1.6.16,
        cni.calico_version=v3.25.1, image_registry.keepalived_version=v2.0.20, image_registry.harbor_version=v2.7.1,
        image_registry.dockercompose_version=v2.14.0]
    - when: [release >= v4.0.0, kubernetes.kube_version >= v1.25]
      set: [etcd.etcd_version=v3.5.7, cri.crictl_version=v1.25.0, cri.containerd_version=v1.6.19,
        image_registry.keepalived_version=2.0.20, image_registry.harbor_version=v2.8.1,
        image_registry.dockercompose_version=v2.15.1, storage_class.nfs_provisioner_version=4.0.8]
    - when: [release >= v4.0.0, kubernetes.kube_version >= v1.26]
      set: [kubernetes.helm_version=v3.11.2, etcd.etcd_version=v3.5.8, cri.crictl_version=v1.26.0, cri.docker_version=23.0.6,
        cri.containerd_version=v1.6.21, cri.runc_version=v1.1.5, cni.calico_version=v3.26.1, cni.cilium_version=1.15.19,
        image_registry.harbor_version=v2.9.1, image_registry.dockercompose_version=v2.16.0]
    - when: [release >= v4.0.0, kubernetes.kube_version >= v1.27]
      set: [kubernetes.helm_version=v3.12.1, etcd.etcd_version=v3.5.9, cri.crictl_version=v1.27.0, cri.containerd_version=v1.7.2,
        cri.runc_version=v1.1.7, cni.cilium_version=1.16.16, cni.kubeovn_version=1.11.0, image_registry.harbor_version=v2.10.1,
        image_registry.dockercompose_version=v2.20.3, storage_class.nfs_provisioner_version=4.0.10]
    - when: [release >= v4.0.0, kubernetes.kube_version >= v1.28]
      set: [cri.crictl_version=v1.28.0, cri.docker_version=24.0.6, cri.containerd_version=v1.7.3, cni.calico_version=v3.28.2,
        cni.kubeovn_version=1.12.0]
    - when: [release >= v4.0.0, kubernetes.kube_version >= v1.29]
      set: [kubernetes.helm_version=v3.13.3, etcd.etcd_version=v3.5.10, cri.crictl_version=v1.29.0, cri.docker_version=24.0.7,
        cri.containerd_version=v1.7.6, cni.cilium_version=1.17.9, cni.kubeovn_version=1.13.0,
        storage_class.nfs_provisioner_version=4.1.0]
    - when: [release >= v4.0.0, kubernetes.kube_version >= v1.30]
      set: [cri.crictl_version=v1.30.0, cni.cilium_version=1.18.3]
    - when: [release >= v4.0.0, kubernetes.kube_version >= v1.31]
      set: [etcd.etcd_version=v3.5.11, cri.crictl_version=v1.31.0, storage_class.nfs_provisioner_version=4.2.0]
    - when: [release >= v4.0.0, kubernetes.kube_version >= v1.32]
      set: [kubernetes.helm_version=v3.14.3, cri.crictl_version=v1.32.0]
    - when: [release >= v4.0.0, kubernetes.kube_version >= v1.33]
      set: [kubernetes.helm_version=v3.18.5, cri.crictl_version=v1.33.0, storage_class.nfs_provisioner_version=4.3.0]
    - when: [release >= v4.0.3]
      set: [etcd.etcd_version=v3.5.6, cri.docker_version=20.10.24, cri.cridockerd_version=v0.3.2, cri.containerd_version=v1.6.20,
        cri.runc_version=v1.1.5, cni.calico_version=v3.25.2, cni.flannel_version=v0.27.4, cni.kubeovn_version=v1.13.15,
        image_registry.harbor_version=v2.10.2, image_registry.dockercompose_version=v2.20.3,
        storage_class.localpv_provisioner_version=4.4.0, storage_class.nfs_provisioner_version=4.0.18]
    - when: [release >= v4.0.3, kubernetes.kube_version >= v1.24]
      set: [cni.calico_version=v3.26.5]
    - when: [release >= v4.0.3, kubernetes.kube_version >= v1.25]
      set: [etcd.etcd_version=v3.5.9]
    - when: [release >= v4.0.3, kubernetes.kube_version >= v1.26]
      set: [etcd.etcd_version=v3.5.10, cri.docker_version=23.0.6, cri.cridockerd_version=v0.3.7, cri.containerd_version=v1.6.21,
        cri.runc_version=v1.1.7]
    - when: [release >= v4.0.3, kubernetes.kube_version >= v1.27]
      set: [etcd.etcd_version=v3.5.12, cri.docker_version=24.0.9, cri.cridockerd_version=v0.3.15, cri.containerd_version=v1.7.13,
        cri.runc_version=v1.1.12, cni.calico_version=v3.28.5, cni.cilium_version=1.16.18]
    - when: [release >= v4.0.3, kubernetes.kube_version >= v1.28]
      set: [etcd.etcd_version=v3.5.15]
    - when: [release >= v4.0.3, kubernetes.kube_version >= v1.29]
      set: [cri.docker_version=25.0.5, cri.cridockerd_version=v0.3.21, cni.calico_version=v3.29.7, cni.cilium_version=1.17.11,
        cni.kubeovn_version=v1.15.0]
    - when: [release >= v4.0.3, kubernetes.kube_version >= v1.30]
      set: [cni.cilium_version=1.18.5]
    - when: [release >= v4.0.3, kubernetes.kube_version >= v1.31]
      set: [etcd.etcd_version=v3.5.24, cni.calico_version=v3.30.5]
    - when: [release >= v4.0.3, kubernetes.kube_version >= v1.32]
      set: [cni.calico_version=v3.31.3]
    - when: [release >= v4.0.3, kubernetes.kube_version >= v1.34]
      set: [etcd.etcd_version=v3.6.5, cri.crictl_version=v1.34.0]
    - when: [release >= v4.0.4]
      set: [cri.docker_version=20.10.23, cni.spiderpool_version=v1.1.1, kubernetes.sandbox_image.tag=3.6,
        dns.coredns.image.tag=v1.8.6, dns.nodelocaldns.image.tag=1.21.1, cni.multus.image.tag=v4.2.4]
    - when: [release >= v4.0.4, kubernetes.kube_version >= v1.24]
      set: [image_registry.keepalived_version=2.0.20, kubernetes.sandbox_image.tag=3.7]
    - when: [release >= v4.0.4, kubernetes.kube_version >= v1.25]
      set: [kubernetes.sandbox_image.tag=3.8, dns.coredns.image.tag=v1.9.3, dns.nodelocaldns.image.tag=1.22.8]
    - when: [release >= v4.0.4, kubernetes.kube_version >= v1.26]
      set: [cri.docker_version=23.0.6, kubernetes.sandbox_image.tag=3.9, dns.nodelocaldns.image.tag=1.22.13]
    - when: [release >= v4.0.4, kubernetes.kube_version >= v1.27]
      set: [cri.docker_version=24.0.9, dns.coredns.image.tag=v1.10.1, dns.nodelocaldns.image.tag=1.22.20]
    - when: [release >= v4.0.4, kubernetes.kube_version >= v1.28]
      set: [dns.nodelocaldns.image.tag=1.22.23]
    - when: [release >= v4.0.4, kubernetes.kube_version >= v1.29]
      set: [cri.docker_version=25.0.5, dns.coredns.image.tag=v1.11.1]
    - when: [release >= v4.0.4, kubernetes.kube_version >= v1.30]
      set: [cni.cilium_version=1.18.7, dns.coredns.image.tag=v1.11.3, dns.nodelocaldns.image.tag=1.22.28]
    - when: [release >= v4.0.4, kubernetes.kube_version >= v1.31]
      set: [cni.cilium_version=1.19.1, kubernetes.sandbox_image.tag=3.10, dns.nodelocaldns.image.tag=1.23.1]
    - when: [release >= v4.0.4, kubernetes.kube_version >= v1.33]
      set: [dns.coredns.image.tag=v1.12.0, dns.nodelocaldns.image.tag=1.25.0]
    - when: [release >= v4.0.4, kubernetes.kube_version >= v1.34]
      set: [kubernetes.sandbox_image.tag=3.10.1, dns.coredns.image.tag=v1.12.1, dns.nodelocaldns.image.tag=1.26.4]
    - when: [release >= v4.0.6]
      set: [cni.cni_plugins_version=v1.9.1, image_registry.keepalived_version=2.3.4]
    # The operator that each Calico chart starts. The keys under kk are not settings.
    - {when: cni.calico_version = v3.25.2, set: kk.tigera_operator=v1.29.6}
    - {when: cni.calico_version = v3.26.5, set: kk.tigera_operator=v1.30.11}
    - {when: cni.calico_version = v3.28.5, set: kk.tigera_operator=v1.34.13}
    - {when: cni.calico_version = v3.29.7, set: kk.tigera_operator=v1.36.16}
    - {when: cni.calico_version = v3.30.5, set: kk.tigera_operator=v1.38.9}
    - {when: cni.calico_version = v3.31.3, set: kk.tigera_operator=v1.40.3}
    # It tests the inventory's names only where it is to make them the hostnames.
    - {when: release >= v4.0.1, set: kk.dns_host_names=true}
    - {when: [release < v4.0.3, set_hostname = false], set: kk.dns_host_names=false}
    - {when: [release >= v4.0.3, native.set_hostname = false], set: kk.dns_host_names=false}
    - {when: release >= v4.0.4, set: [kubernetes.kubelet.max_pods=110, cni.ipv4_mask_size=24]}

  cautions:
    - {effect: needs-artifact, when: release < v4.0.4}
    - {effect: iso-unused, when: release < v4.0.5}
    - {effect: refused, when: roles.k8s_cluster = 0}
    - {effect: refused, when: roles.kube_control_plane = 0}
    - {effect: refused, when: roles.etcd = 0|2|4|6|8}
    - {effect: refused, when: roles.nfs >= 2}
    - {effect: refused, when: kubernetes.kube_version < v1.23}
    - {effect: refused, when: [kubernetes.kube_version >= v1.34, release < v4.0.3]}
    - {effect: refused, when: [kubernetes.kube_version >= v1.35, release is set]}
    - {effect: refused, when: [cri.container_manager is set, cri.container_manager != docker|containerd]}
    # Its list of plugins has kube-ovn, while the role that installs that one runs for kubeovn.
    - {effect: refused, when: [cni.type != none|calico|flannel|cilium|hybridnet|kube-ovn, cluster_require.require_network_plugin is unset]}
    - {effect: refused, when: etcd.deployment_type != internal|external}
    - {effect: refused, when: [cri.container_manager = containerd, cri.containerd_version < v1.6.0]}
    - {effect: refused, when: [kubernetes.control_plane_endpoint.type = kube-vip, kubernetes.control_plane_endpoint.kube_vip.address is unset]}
    - {effect: refused, when: [release >= v4.0.6, cni.type = calico, cni.calico_version < v3.27, kubernetes.kube_version >= v1.29]}
    - {effect: refused, when: [release >= v4.0.6, cni.type = calico, cni.calico_version < v3.28, kubernetes.kube_version >= v1.30]}
    - {effect: refused, when: [release >= v4.0.6, cni.type = calico, cni.calico_version < v3.29, kubernetes.kube_version >= v1.31]}
    - {effect: refused, when: [release >= v4.0.6, cni.type = calico, cni.calico_version < v3.30, kubernetes.kube_version >= v1.33]}
    - {effect: refused, when: [release >= v4.0.6, cni.type = calico, cni.calico_version < v3.31, kubernetes.kube_version >= v1.34]}
    - {effect: refused, when: [release >= v4.0.6, etcd.etcd_version < v3.5.11, kubernetes.kube_version >= v1.31]}
    - {effect: refused, when: [release >= v4.0.6, etcd.etcd_version < v3.5.21, kubernetes.kube_version >= v1.33.6]}
    - {effect: refused, when: [release >= v4.0.6, etcd.etcd_version < v3.5.24, kubernetes.kube_version >= v1.34.2]}
    - {effect: refused, when: [release >= v4.0.6, etcd.etcd_version < v3.5.24, kubernetes.kube_version = v1.31.14|v1.32.10|v1.32.11]}
    - {effect: refused, when: [release >= v4.0.4, cni.multi_cni = spiderpool, cni.type != calico|cilium]}
    # A node's pods must fit into its range of addresses, less two.
    - {effect: refused, when: [release >= v4.0.4, cni.ipv4_mask_size = 22, kubernetes.kubelet.max_pods >= 1023]}
    - {effect: refused, when: [release >= v4.0.4, cni.ipv4_mask_size = 23, kubernetes.kubelet.max_pods >= 511]}
    - {effect: refused, when: [release >= v4.0.4, cni.ipv4_mask_size = 24, kubernetes.kubelet.max_pods >= 255]}
    - {effect: refused, when: [release >= v4.0.4, cni.ipv4_mask_size = 25, kubernetes.kubelet.max_pods >= 127]}
    - {effect: refused, when: [release >= v4.0.4, cni.ipv4_mask_size = 26, kubernetes.kubelet.max_pods >= 63]}
    - {effect: refused, when: [release >= v4.0.4, cni.ipv4_mask_size = 27, kubernetes.kubelet.max_pods >= 31]}
    - {effect: refused, when: [release >= v4.0.4, cni.ipv4_mask_size = 28, kubernetes.kubelet.max_pods >= 15]}
    - {effect: online, when: download.fetch = true}
    - {effect: extra, when: cni.type = cilium}
    - {effect: extra, when: cni.multi_cni = spiderpool}
    - {effect: extra, when: etcd.deployment_type = internal}
    # A chart's own values can name other container images, or switch more on.
    - {effect: extra, when: [cni.type = calico, cni.calico.values is set]}
    - {effect: extra, when: [cni.type = flannel, cni.flannel.values is set]}
    - {effect: extra, when: [cni.type = kubeovn, cni.kubeovn.values is set]}
    - {effect: extra, when: [cni.type = hybridnet, cni.hybridnet.values is set]}
    - {effect: extra, when: [storage_class.local.enabled = true, storage_class.local.values is set]}
    - {effect: extra, when: [storage_class.nfs.enabled = true, storage_class.nfs.values is set]}
    # Only for these versions is it known which other container images the chart starts.
    - {effect: extra, when: [cni.type = flannel, cni.flannel_version != v0.27.4, release >= v4.0.4]}
    - {effect: extra, when: [cni.type = hybridnet, cni.hybridnet_version != 0.6.8]}
    - {effect: extra, when: [storage_class.local.enabled = true, storage_class.localpv_provisioner_version != 4.4.0, release >= v4.0.4]}
    - {effect: extra, when: [storage_class.nfs.enabled = true, storage_class.nfs_provisioner_version != 4.0.18, release >= v4.0.4]}
    - {effect: other-container-images, when: release < v4.0.4}
    - {effect: other-container-images, when: cni.type != calico|flannel|cilium|kubeovn|hybridnet|none}

  binaries:
    - name: kubeadm
      roles: k8s_cluster
      version: "{kubernetes.kube_version}"
      path: kube/{version}/{arch}/kubeadm
      url: https://dl.k8s.io/release/{version}/bin/linux/{arch}/kubeadm
      export: "spec.download.kubernetes kube_version: [{version}]"
    - name: kubelet
      roles: k8s_cluster
      version: "{kubernetes.kube_version}"
      path: kube/{version}/{arch}/kubelet
      url: https://dl.k8s.io/release/{version}/bin/linux/{arch}/kubelet
      export: "spec.download.kubernetes kube_version: [{version}]"
    - name: kubectl
      roles: k8s_cluster
      version: "{kubernetes.kube_version}"
      path: kube/{version}/{arch}/kubectl
      url: https://dl.k8s.io/release/{version}/bin/linux/{arch}/kubectl
      export: "spec.download.kubernetes kube_version: [{version}]"
    - name: helm
      roles: k8s_cluster
      version: "{kubernetes.helm_version}"
      path: helm/{version}/{arch}/helm-{version}-linux-{arch}.tar.gz
      url: https://get.helm.sh/helm-{version}-linux-{arch}.tar.gz
      export: "spec.download.kubernetes helm_version: [{version}]"
    - name: cni-plugins
      when: cni.cni_plugins_version is set
      roles: k8s_cluster
      version: "{cni.cni_plugins_version}"
      path: cni/plugins/{version}/{arch}/cni-plugins-linux-{arch}-{version}.tgz
      url: https://github.com/containernetworking/plugins/releases/download/{version}/cni-plugins-linux-{arch}-{version}.tgz
      export: "spec.download.cni cni_plugins_version: [{version}]"
    - name: crictl
      roles: k8s_cluster
      version: "{cri.crictl_version}"
      path: crictl/{version}/{arch}/crictl-{version}-linux-{arch}.tar.gz
      url: https://github.com/kubernetes-sigs/cri-tools/releases/download/{version}/crictl-{version}-linux-{arch}.tar.gz
      export: "spec.download.cri crictl_version: [{version}]"
    - name: etcd
      when: etcd.deployment_type = external
      roles: etcd
      version: "{etcd.etcd_version}"
      path: etcd/{version}/{arch}/etcd-{version}-linux-{arch}.tar.gz
      url: https://github.com/etcd-io/etcd/releases/download/{version}/etcd-{version}-linux-{arch}.tar.gz
      export: "spec.download.etcd etcd_version: [{version}]"
    - name: containerd
      when: cri.container_manager = containerd
      roles: k8s_cluster
      version: "{cri.containerd_version}"
      path: containerd/{version}/{arch}/containerd-{number}-linux-{arch}.tar.gz
      url: https://github.com/containerd/containerd/releases/download/{version}/containerd-{number}-linux-{arch}.tar.gz
      export: "spec.download.cri containerd_version: [{version}]"
    - name: runc
      when: cri.container_manager = containerd
      roles: k8s_cluster
      version: "{cri.runc_version}"
      path: runc/{version}/{arch}/runc.{arch}
      url: https://github.com/opencontainers/runc/releases/download/{version}/runc.{arch}
      export: "spec.download.cri runc_version: [{version}]"
    - name: docker
      when: cri.container_manager = docker
      roles: k8s_cluster
      version: "{cri.docker_version}"
      path: docker/{version}/{arch}/docker-{version}.tgz
      url: https://mirrors.aliyun.com/docker-ce/linux/static/stable/{machine}/docker-{version}.tgz
      export: "spec.download.cri docker_version: [{version}]"
    - name: docker
      roles: image_registry
      version: "{cri.docker_version}"
      path: docker/{version}/{arch}/docker-{version}.tgz
      url: https://mirrors.aliyun.com/docker-ce/linux/static/stable/{machine}/docker-{version}.tgz
      export: "spec.download.cri docker_version: [{version}]"
    - name: cri-dockerd
      when: [cri.container_manager = docker, kubernetes.kube_version >= v1.24]
      roles: k8s_cluster
      version: "{cri.cridockerd_version}"
      path: cri-dockerd/{version}/{arch}/cri-dockerd-{number}.{arch}.tgz
      url: https://github.com/Mirantis/cri-dockerd/releases/download/{version}/cri-dockerd-{number}.{arch}.tgz
      export: "spec.download.cri cridockerd_version: [{version}]"
    - name: calicoctl
      when: [cni.type = calico, release < v4.0.4]
      roles: kube_control_plane
      version: "{cni.calico_version}"
      path: cni/calico/{version}/{arch}/calicoctl
      url: https://github.com/projectcalico/calico/releases/download/{version}/calicoctl-linux-{arch}
      export: "spec.download.cni calico_version: [{version}]"
    - name: calicoctl
      when: [cni.type = calico, release >= v4.0.4]
      roles: kube_control_plane
      version: "{cni.calico_version}"
      path: cni/calico/{version}/{arch}/calicoctl-linux-{arch}
      url: https://github.com/projectcalico/calico/releases/download/{version}/calicoctl-linux-{arch}
      export: "spec.download.cni calico_version: [{version}]"
    - name: tigera-operator
      when: cni.type = calico
      roles: kube_control_plane
      version: "{cni.calico_version}"
      path: cni/calico/tigera-operator-{version}.tgz
      url: https://github.com/projectcalico/calico/releases/download/{version}/tigera-operator-{version}.tgz
      export: "spec.download.cni calico_version: [{version}]"
    - name: cilium
      when: cni.type = cilium
      roles: kube_control_plane
      version: "{cni.cilium_version}"
      path: cni/cilium/cilium-{version}.tgz
      url: https://helm.cilium.io/cilium-{version}.tgz
      export: "spec.download.cni cilium_version: [{version}]"
    - name: flannel
      when: [cni.type = flannel, release < v4.0.4]
      roles: kube_control_plane
      version: "{cni.flannel_version}"
      path: cni/flannel/flannel.tgz
      url: https://github.com/flannel-io/flannel/releases/download/{version}/flannel.tgz
      export: "spec.download.cni flannel_version: [{version}]"
    - name: flannel
      when: [cni.type = flannel, release >= v4.0.4]
      roles: kube_control_plane
      version: "{cni.flannel_version}"
      path: cni/flannel/flannel-{version}.tgz
      url: https://github.com/flannel-io/flannel/releases/download/{version}/flannel.tgz
      export: "spec.download.cni flannel_version: [{version}]"
    # For these two, the install opens another path than the one that the export writes.
    - name: kube-ovn
      when: cni.type = kubeovn
      roles: kube_control_plane
      version: "{cni.kubeovn_version}"
      path: cni/kubeovn/kubeovn-{version}.tgz
      url: https://kubeovn.github.io/kube-ovn/kube-ovn-{version}.tgz
      export: "spec.download.cni kubeovn_version: [{version}]"
    - name: hybridnet
      when: cni.type = hybridnet
      roles: kube_control_plane
      version: "{cni.hybridnet_version}"
      path: cni/hybridnet-{version}.tgz
      url: https://github.com/alibaba/hybridnet/releases/download/helm-chart-{version}/hybridnet-{version}.tgz
      export: "spec.download.cni hybridnet_version: [{version}]"
    - name: spiderpool
      when: cni.multi_cni = spiderpool
      roles: kube_control_plane
      version: "{cni.spiderpool_version}"
      path: cni/spiderpool/spiderpool-{version}.tgz
      url: https://github.com/spidernet-io/spiderpool/releases/download/{version}/spiderpool-{number}.tgz
      export: "spec.download.cni spiderpool_version: [{version}]"
    - name: localpv-provisioner
      when: [storage_class.local.enabled = true, release >= v4.0.4]
      roles: kube_control_plane
      version: "{storage_class.localpv_provisioner_version}"
      path: storageclass/local/localpv-provisioner-{version}.tgz
      url: https://openebs.github.io/dynamic-localpv-provisioner/localpv-provisioner-{version}.tgz
      export: "spec.download.storage_class localpv_provisioner_version: [{version}]"
    - name: nfs-provisioner
      when: [storage_class.nfs.enabled = true, release >= v4.0.4]
      roles: kube_control_plane
      version: "{storage_class.nfs_provisioner_version}"
      path: storageclass/nfs/nfs-subdir-external-provisioner-{version}.tgz
      url: https://github.com/kubernetes-sigs/nfs-subdir-external-provisioner/releases/download/nfs-subdir-external-provisioner-{version}/nfs-subdir-external-provisioner-{version}.tgz
      export: "spec.download.storage_class nfs_provisioner_version: [{version}]"
    - name: docker-compose
      roles: image_registry
      version: "{image_registry.dockercompose_version}"
      path: image-registry/docker-compose/{version}/{arch}/docker-compose
      url: https://github.com/docker/compose/releases/download/{version}/docker-compose-linux-{machine}
      export: "spec.download.image_registry dockercompose_version: [{version}]"
    - name: harbor
      when: image_registry.type = harbor
      roles: image_registry
      version: "{image_registry.harbor_version}"
      path: image-registry/harbor/{version}/{arch}/harbor-offline-installer-{version}.tgz
      url: https://github.com/goharbor/harbor/releases/download/{version}/harbor-offline-installer-{version}.tgz
      export: "spec.download.image_registry harbor_version: [{version}]"
    - name: docker-registry
      when: image_registry.type = docker-registry
      roles: image_registry
      version: "{image_registry.docker_registry_version}"
      path: image-registry/docker-registry/{version}/{arch}/docker-registry-{version}-linux-{arch}.tgz
      url: https://kubekey.pek3b.qingstor.com/docker.io/registry/{version}/docker-registry-{version}-linux-{arch}.tgz
      export: "spec.download.image_registry docker_registry_version: [{version}]"
    - name: keepalived
      when: [image_registry.ha_vip is set, roles.image_registry >= 2]
      roles: image_registry
      version: "{image_registry.keepalived_version}"
      path: image-registry/keepalived/{version}/{arch}/keepalived-{version}-linux-{arch}.tgz
      url: https://kubekey.pek3b.qingstor.com/osixia/keepalived/{version}/keepalived-{version}-linux-{arch}.tgz
      export: "spec.download.image_registry keepalived_version: [{version}]"

  # It cannot push registry.k8s.io/pause and the like, so those are named as they are on its mirror.
  container_images:
    - roles: k8s_cluster
      names: hub.kubesphere.com.cn/kubernetes/pause:{kubernetes.sandbox_image.tag}
      renamed_by:
        registry: [kubernetes.sandbox_image.registry, image_registry.k8sio_registry]
        repository: kubernetes.sandbox_image.repository
    - roles: k8s_cluster
      when: kubernetes.kube_proxy.manage.enabled != true
      names: hub.kubesphere.com.cn/kubernetes/kube-proxy:{kubernetes.kube_version}
      renamed_by: &kubeadm {registry: image_registry.k8sio_registry, folder: kubernetes.image_repository}
    - roles: k8s_cluster
      when: kubernetes.kube_proxy.manage.enabled = true
      names: hub.kubesphere.com.cn/kubernetes/kube-proxy:{kubernetes.kube_version}
      renamed_by: &k8sio {registry: image_registry.k8sio_registry}
    - roles: k8s_cluster
      names: registry.k8s.io/coredns/coredns:{dns.coredns.image.tag}
      renamed_by:
        registry: [dns.coredns.image.registry, image_registry.k8sio_registry]
        namespace: dns.coredns.image.repository
    - roles: kube_control_plane
      names:
        - hub.kubesphere.com.cn/kubernetes/kube-apiserver:{kubernetes.kube_version}
        - hub.kubesphere.com.cn/kubernetes/kube-controller-manager:{kubernetes.kube_version}
        - hub.kubesphere.com.cn/kubernetes/kube-scheduler:{kubernetes.kube_version}
      renamed_by: *kubeadm
    - roles: k8s_cluster
      when: dns.nodelocaldns.enabled = true
      names: registry.k8s.io/dns/k8s-dns-node-cache:{dns.nodelocaldns.image.tag}
      renamed_by:
        registry: [dns.nodelocaldns.image.registry, image_registry.k8sio_registry]
        repository: dns.nodelocaldns.image.repository
    - roles: kube_worker
      when: kubernetes.control_plane_endpoint.type = haproxy
      names: docker.io/library/haproxy:{kubernetes.control_plane_endpoint.haproxy.image.tag}
      renamed_by:
        registry: [kubernetes.control_plane_endpoint.haproxy.image.registry, image_registry.dockerio_registry]
        repository: kubernetes.control_plane_endpoint.haproxy.image.repository
    - roles: kube_control_plane
      when: kubernetes.control_plane_endpoint.type = kube-vip
      names: docker.io/plndr/kube-vip:{kubernetes.control_plane_endpoint.kube_vip.image.tag}
      renamed_by:
        registry: [kubernetes.control_plane_endpoint.kube_vip.image.registry, image_registry.dockerio_registry]
        repository: kubernetes.control_plane_endpoint.kube_vip.image.repository
    - roles: k8s_cluster
      when: cni.type = calico
      names: quay.io/tigera/operator:{kk.tigera_operator}
      renamed_by: &quayio {registry: image_registry.quayio_registry}
    - roles: k8s_cluster
      when: cni.type = calico
      names:
        - docker.io/calico/apiserver:{cni.calico_version}
        - docker.io/calico/cni:{cni.calico_version}
        - docker.io/calico/csi:{cni.calico_version}
        - docker.io/calico/kube-controllers:{cni.calico_version}
        - quay.io/calico/node:{cni.calico_version}
        - docker.io/calico/node-driver-registrar:{cni.calico_version}
        - quay.io/calico/pod2daemon-flexvol:{cni.calico_version}
        - docker.io/calico/typha:{cni.calico_version}
      renamed_by: &dockerio {registry: image_registry.dockerio_registry}
    - roles: k8s_cluster
      when: cni.type = cilium
      names: ["quay.io/cilium/cilium:v{cni.cilium_version}", "quay.io/cilium/operator-generic:v{cni.cilium_version}"]
      renamed_by: *quayio
    - roles: k8s_cluster
      when: cni.type = flannel
      names: ghcr.io/flannel-io/flannel:{cni.flannel_version}
      renamed_by: &ghcrio {registry: image_registry.ghcrio_registry}
    - roles: k8s_cluster
      when: [cni.type = flannel, cni.flannel_version = v0.27.4]
      names: ghcr.io/flannel-io/flannel-cni-plugin:v1.8.0-flannel1
      renamed_by: *ghcrio
    - roles: k8s_cluster
      when: cni.type = kubeovn
      names: docker.io/kubeovn/kube-ovn:{cni.kubeovn_version}
      renamed_by: *dockerio
    - roles: k8s_cluster
      when: [cni.type = hybridnet, cni.hybridnet_version = 0.6.8]
      names: docker.io/hybridnetdev/hybridnet:v0.8.8
      renamed_by: *dockerio
    - roles: k8s_cluster
      when: cni.multi_cni = multus
      names: ghcr.io/k8snetworkplumbingwg/multus-cni:{cni.multus.image.tag}
      renamed_by:
        registry: [cni.multus.image.registry, image_registry.ghcrio_registry]
        repository: cni.multus.image.repository
    - roles: k8s_cluster
      when: storage_class.local.enabled = true
      names: docker.io/openebs/provisioner-localpv:{storage_class.localpv_provisioner_version}
      renamed_by: *dockerio
    - roles: k8s_cluster
      when: [storage_class.local.enabled = true, storage_class.localpv_provisioner_version = 4.4.0]
      names: docker.io/openebs/linux-utils:4.3.0
      renamed_by: *dockerio
    - roles: k8s_cluster
      when: [storage_class.nfs.enabled = true, storage_class.nfs_provisioner_version = 4.0.18]
      names: registry.k8s.io/sig-storage/nfs-subdir-external-provisioner:v4.0.2
      renamed_by: *k8sio

  export: {arches: spec.download.arch, container_images: spec.image_manifests}

  prerequisites:
    programs: sudo
    tools: [{name: tar}]
    secure_path: true
    copies_to: /tmp
    systems: cluster_require.supported_os_distributions
    any_system: cluster_require.allow_unsupported_distribution_setup
    kernel: cluster_require.min_kernel_version

  role_packages:
    - {role: nfs, names: nfs-kernel-server}

  # With -a it unpacks again, which replaces a link to an ISO. So the artifact is named only while it is packed.
  commands:
    - {when: [run.push = true, run.installs_registry != true, release >= v4.0.5], run: ./kk artifact images --push}
    - &config {when: run.config is set, add: "-c {run.config}"}
    - &workdir {when: run.work_dir is set, add: "--workdir {run.work_dir}"}
    - &packed {when: run.packed = true, add: "-a {run.artifact}"}
    - &offline {when: release >= v4.0.4, add: --set download.fetch=false}
    - &unpacked {when: [run.packed != true, download.artifact_file is set, release >= v4.0.4], add: --set download.artifact_file=}
    - {run: ./kk create cluster}
    - {when: run.inventory is set, add: "-i {run.inventory}"}
    - *config
    - *workdir
    - *packed
    - *offline
    - *unpacked
    - {when: [release < v4.0.4, run.packed != true, run.artifact is set], add: "-a {run.artifact}"}
    - {when: [release < v4.0.4, run.artifact is set], add: "--set download.artifact_file={run.artifact}"}

basis:
  - {fact: It reads only the top of an image, from: inferred, where: its own images are flat}
  - {fact: "The image path, packages and backups of 4.0.5 and later", from: source, where: "kubesphere/kubekey 1c3204b1, builtin/core/roles/native/repository/tasks"}
  - {fact: Earlier 4.0 releases fail to restore their backups, from: logs, where: "kubesphere/kubekey#3106"}
  - {fact: "The mount point and repository file are those of KubeKey 3, and an artifact's top-level folders", from: inferred}
  - {fact: "All under install, for each release that is listed", from: source, where: "kubesphere/kubekey v4.0.0 to v4.0.6, builtin/core"}
  - {fact: The container images that a chart starts, from: inferred, where: the lists from which it exports them}
