schema: 1
name: kubekey-3
title: KubeKey

recognise:
  program: kk
  modules: [github.com/kubesphere/kubekey, github.com/kubesphere/kubekey/v2, github.com/kubesphere/kubekey/v3]
  any_of: [[kubekey/repository]]

images:
  folder: kubekey/repository
  flat: true
  rules:
    - path: "{arch}/{id}/{version_id}/{id}-{version_id}-{arch}.iso"

artifact:
  into: kubekey
  holds: [repository, images, kube, etcd, cni, helm, crictl, docker, containerd, runc, registry, cri-dockerd]
  leaves: [artifact.md5]
  in_place: true
  command: [./kk, artifact, import, -a]

sources: replaced

packages:
  required:
    all: [socat, conntrack, ipset, ebtables, chrony, ipvsadm]
    rpm: [openssl]

leftovers:
  mounts: [/tmp/kubekey]
  files: [/etc/yum.repos.d/CentOS-local.repo, /etc/apt/sources.list.d/kubekey.list]
  backups:
    - {of: /etc/yum.repos.d, pattern: /etc/yum.repos.d.kubekey.bak}
    - {of: /etc/apt/sources.list, pattern: /etc/apt/sources.list.kubekey.bak}
    - {of: /etc/apt/sources.list.d, pattern: /etc/apt/sources.list.d.kubekey.bak}
  processes: [kk]

python:
  ansible: unused

install:
  format: kubekey-3
  releases:
    - {name: v3.0.0, commit: dfcb509a6970af69eaadc6526035c5874108b709}
    - {name: v3.0.1, commit: 0fc2b4557b929276085b81e6840410258557f9f1}
    - {name: v3.0.2, commit: 1c395d22e75528d0a7d07c40e1af4830de265a23}
    - {name: v3.0.3, commit: fab5588dc6aa05d9b58778a8b355e049794f35d2}
    - {name: v3.0.4, commit: f34bf693b4c1770a9fd51c58b5c1ad85e9664f95}
    - {name: v3.0.5, commit: 5efdd04e3e4976f3a33081dadef8d4beb1368905}
    - {name: v3.0.6, commit: ec903fe13dfed73ffd3f72f4beec3123675ce4d0}
    - {name: v3.0.7, commit: e755baf67198d565689d7207378174f429b508ba}
    - {name: v3.0.8, commit: 2698dfbc5781a0fdf3ba587797676dd91c9f8274}
    - {name: v3.0.9, commit: 14805d8a1cd94feea4f1efabc1c2fe5cf547e9f9}
    - {name: v3.0.10, commit: 3e381c6d5556117d132326b58c5177e0b0e839b6}
    - {name: v3.0.11, commit: 19a0ad13399135a009302df8e19dde4cb9879a08}
    - {name: v3.0.12, commit: b2f957f81b011db13024128efae942a7e9cdfdeb}
    - {name: v3.0.13, commit: ac75d3ef3c22e6a9d999dcea201234d6651b3e72}
    - {name: v3.1.0, commit: 54b5d7a51c42027bfcc250dc1ecbbab028563aaa}
    - {name: v3.1.1, commit: 7a184f786b02bec20d5534af137896f50e510396}
    - {name: v3.1.2, commit: 141574133e93bc3e89604fb5ae5a9424f09a78c6}
    - {name: v3.1.3, commit: b3bb8538ee7518282b733040b068639070c19709}
    - {name: v3.1.4, commit: 09effbe07af6fa1b9d0e54590ba678db341b04db}
    - {name: v3.1.5, commit: 8347277057bf9f84e89fec174019a675d582b23b}
    - {name: v3.1.6, commit: 5cad5b5357e80fee211faed743c8f9d452c13b5b}
    - {name: v3.1.7, commit: da475c670813fc8a4dd3b1312aaa36e96ff01a1f}
    - {name: v3.1.8, commit: dbb1ee4aa1ecf0586565ff3374427d8a7d9b327b}
    - {name: v3.1.9, commit: f7f74890ec51db1e4c35b54af8ecc87d7f807deb}
    - {name: v3.1.10, commit: cdc54e0986ed98997703b527a49f8bab2c0ee950}
    - {name: v3.1.11, commit: f9d473060ec34cd8ffe5a87f2eceb1dead397f5c}
    - {name: v3.1.12, commit: 17c1df861a1e7f2f21af4f0ef4e4d34907ddda7b}

  # The keys under kk are constants of the program.
  defaults:
    - set: [kubernetes.type=kubernetes, kubernetes.containerManager=docker, kubernetes.nodelocaldns=true, network.plugin=calico, etcd.type=kubekey]
    - when: release >= v3.0.0
      set: [kubernetes.version=v1.23.10, kk.etcd=v3.4.13, kk.helm=v3.9.0, kk.cni=v0.9.1, kk.crictl=v1.24.0, kk.containerd=1.6.4,
        kk.runc=v1.1.1, kk.docker=20.10.8, kk.compose=v2.2.2, kk.harbor=v2.5.3, kk.calico=v3.23.2, kk.cilium=v1.11.6,
        kk.kubeovn=v1.10.6, kk.node_cache=1.15.12, kk.haproxy=2.3, kk.kube_vip=v0.5.0, kk.pause=3.2, kk.coredns=1.6.9,
        kk.colons_in_index=true, kk.pushes_to_override=true]
    - {when: release >= v3.0.8, set: [kk.cni=v1.2.0, kk.cilium=v1.11.7]}
    - {when: release >= v3.0.11, set: [kk.docker=24.0.6, kk.calico=v3.26.1]}
    - when: release >= v3.1.0
      set: [kubernetes.version=v1.23.15, kk.etcd=v3.5.13, kk.helm=v3.14.3, kk.crictl=v1.29.0, kk.containerd=1.7.13, kk.runc=v1.1.12,
        kk.docker=24.0.9, kk.compose=v2.26.1, kk.harbor=v2.10.1, kk.calico=v3.27.2, kk.cilium=v1.15.3, kk.kubeovn=v1.10.10,
        kk.node_cache=1.22.20, kk.haproxy=2.9.6-alpine, kk.kube_vip=v0.7.2]
    - {when: release >= v3.1.1, set: kk.calico=v3.27.3}
    - {when: release >= v3.1.2, set: kk.colons_in_index=false}
    - {when: release >= v3.1.6, set: [kubernetes.version=v1.23.17, kk.calico=v3.27.4]}
    - {when: release >= v3.1.7, set: kk.pushes_to_override=false}
    - {when: release >= v3.1.8, set: kk.rewrites_namespaces=true}
    - {when: release >= v3.1.11, set: kk.helm=v3.18.5}
    - {when: release >= v3.1.12, set: [kk.etcd=v3.5.24, kk.harbor=v2.10.2]}
    - {when: kubernetes.containerManager != docker, set: [kk.pause=3.4.1, kk.coredns=1.8.0]}
    - {when: kubernetes.version >= v1.21, set: [kk.pause=3.4.1, kk.coredns=1.8.0]}
    - {when: kubernetes.version >= v1.22, set: kk.pause=3.5}
    - {when: kubernetes.version >= v1.23, set: [kk.pause=3.6, kk.coredns=1.8.6]}
    - {when: kubernetes.version >= v1.24, set: kk.pause=3.7}
    - {when: [kubernetes.version >= v1.25, release >= v3.0.1], set: [kk.pause=3.8, kk.coredns=1.9.3]}
    - {when: [kubernetes.version >= v1.26, release >= v3.1.0], set: kk.pause=3.9}

  cautions:
    - {effect: needs-artifact, when: run.packages = true}
    - {effect: refused, when: [roles.master = 0, roles.control-plane = 0]}
    - {effect: refused, when: [roles.etcd = 0, etcd.type = kubekey]}
    - {effect: refused, when: [controlPlaneEndpoint.internalLoadbalancer = haproxy, controlPlaneEndpoint.address is set]}
    - {effect: refused, when: metadata.name is unset}
    - {effect: refused, when: [kubernetes.containerManager = docker, kubernetes.version >= v1.24, kubernetes.type = kubernetes, release < v3.1.0]}
    - {effect: refused, when: [kubernetes.containerManager != docker|containerd|crio|isula, kubernetes.type = kubernetes]}
    - {effect: other-container-images, when: network.plugin != calico|flannel|cilium|kubeovn|hybridnet|none}
    - {effect: other-binaries, when: kubernetes.type = k3s|k8e}
    - {effect: other-container-images, when: kubernetes.type = k3s|k8e}
    - {effect: extra, when: addons is set}
    - {effect: extra, when: kubesphere.version is set}

  binaries:
    - name: kubeadm
      version: "{kubernetes.version}"
      path: kube/{version}/{arch}/kubeadm
      url: https://dl.k8s.io/release/{version}/bin/linux/{arch}/kubeadm
      export: "spec.kubernetesDistributions - {type: kubernetes, version: {version}}"
    - name: kubelet
      version: "{kubernetes.version}"
      path: kube/{version}/{arch}/kubelet
      url: https://dl.k8s.io/release/{version}/bin/linux/{arch}/kubelet
      export: "spec.kubernetesDistributions - {type: kubernetes, version: {version}}"
    - name: kubectl
      version: "{kubernetes.version}"
      path: kube/{version}/{arch}/kubectl
      url: https://dl.k8s.io/release/{version}/bin/linux/{arch}/kubectl
      export: "spec.kubernetesDistributions - {type: kubernetes, version: {version}}"
    - name: helm
      version: "{kk.helm}"
      path: helm/{version}/{arch}/helm
      url: https://get.helm.sh/helm-{version}-linux-{arch}.tar.gz
      export: "spec.components helm: {version: {version}}"
    - name: kubecni
      version: "{kk.cni}"
      path: cni/{version}/{arch}/cni-plugins-linux-{arch}-{version}.tgz
      url: https://github.com/containernetworking/plugins/releases/download/{version}/cni-plugins-linux-{arch}-{version}.tgz
      export: "spec.components cni: {version: {version}}"
    - name: crictl
      version: "{kk.crictl}"
      path: crictl/{version}/{arch}/crictl-{version}-linux-{arch}.tar.gz
      url: https://github.com/kubernetes-sigs/cri-tools/releases/download/{version}/crictl-{version}-linux-{arch}.tar.gz
      export: "spec.components crictl: {version: {version}}"
    - name: etcd
      version: "{kk.etcd}"
      path: etcd/{version}/{arch}/etcd-{version}-linux-{arch}.tar.gz
      url: https://github.com/coreos/etcd/releases/download/{version}/etcd-{version}-linux-{arch}.tar.gz
      export: "spec.components etcd: {version: {version}}"
    - name: containerd
      when: kubernetes.containerManager = containerd
      version: "{kk.containerd}"
      path: containerd/{version}/{arch}/containerd-{version}-linux-{arch}.tar.gz
      url: https://github.com/containerd/containerd/releases/download/v{version}/containerd-{version}-linux-{arch}.tar.gz
      export: "spec.components.containerRuntimes - {type: containerd, version: {version}}"
    - name: runc
      when: kubernetes.containerManager = containerd
      version: "{kk.runc}"
      path: runc/{version}/{arch}/runc.{arch}
      url: https://github.com/opencontainers/runc/releases/download/{version}/runc.{arch}
      export: "spec.components.containerRuntimes - {type: containerd, version: {kk.containerd}}"
    - name: docker
      when: kubernetes.containerManager = docker
      version: "{kk.docker}"
      path: docker/{version}/{arch}/docker-{version}.tgz
      url: https://download.docker.com/linux/static/stable/{machine}/docker-{version}.tgz
      export: "spec.components.containerRuntimes - {type: docker, version: {version}}"
    - name: cri-dockerd
      when: [kubernetes.containerManager = docker, kubernetes.version >= v1.24, release >= v3.1.0]
      version: 0.3.10
      path: cri-dockerd/{version}/{arch}/cri-dockerd-{version}.tgz
      url: https://github.com/Mirantis/cri-dockerd/releases/download/v{version}/cri-dockerd-{version}.{arch}.tgz
      export: "spec.components.containerRuntimes - {type: docker, version: {kk.docker}}"
    - name: calicoctl
      when: [network.plugin = calico, release >= v3.0.8]
      version: "{kk.calico}"
      path: cni/{version}/{arch}/calicoctl
      url: https://github.com/projectcalico/calico/releases/download/{version}/calicoctl-linux-{arch}
      export: "spec.components calicoctl: {version: {version}}"
    - name: registry
      when: registry.type != harbor
      roles: registry
      version: "2"
      path: registry/registry/{version}/{arch}/registry-{version}-linux-{arch}.tar.gz
      url: https://github.com/kubesphere/kubekey/releases/download/v2.0.0-alpha.1/registry-{version}-linux-{arch}.tar.gz
      export: 'spec.components docker-registry: {version: "{version}"}'
    - name: harbor
      when: registry.type = harbor
      roles: registry
      version: "{kk.harbor}"
      path: registry/harbor/{version}/{arch}/harbor-offline-installer-{version}.tgz
      url: https://github.com/goharbor/harbor/releases/download/{version}/harbor-offline-installer-{version}.tgz
      export: "spec.components harbor: {version: {version}}"
    - name: compose
      when: registry.type = harbor
      roles: registry
      version: "{kk.compose}"
      path: registry/compose/{version}/{arch}/docker-compose-linux-{machine}
      url: https://github.com/docker/compose/releases/download/{version}/docker-compose-linux-{machine}
      export: "spec.components docker-compose: {version: {version}}"
    - name: docker
      when: registry.type = harbor
      roles: registry
      version: "{kk.docker}"
      path: docker/{version}/{arch}/docker-{version}.tgz
      url: https://download.docker.com/linux/static/stable/{machine}/docker-{version}.tgz
      export: "spec.components docker-compose: {version: {kk.compose}}"

  container_images:
    - roles: &nodes [master, control-plane, worker]
      names: ["docker.io/kubesphere/pause:{kk.pause}", "docker.io/coredns/coredns:{kk.coredns}"]
    - roles: &masters [master, control-plane]
      names:
        - docker.io/kubesphere/kube-apiserver:{kubernetes.version}
        - docker.io/kubesphere/kube-controller-manager:{kubernetes.version}
        - docker.io/kubesphere/kube-scheduler:{kubernetes.version}
    - {roles: *nodes, when: kubernetes.disableKubeProxy != true, names: "docker.io/kubesphere/kube-proxy:{kubernetes.version}"}
    - {roles: *nodes, when: kubernetes.nodelocaldns = true, names: "docker.io/kubesphere/k8s-dns-node-cache:{kk.node_cache}"}
    - {roles: *masters, when: etcd.type = kubeadm, names: "docker.io/kubesphere/etcd:{kk.etcd}"}
    - roles: *nodes
      when: network.plugin = calico
      names:
        - docker.io/calico/kube-controllers:{kk.calico}
        - docker.io/calico/cni:{kk.calico}
        - docker.io/calico/node:{kk.calico}
        - docker.io/calico/pod2daemon-flexvol:{kk.calico}
    - {roles: *nodes, when: [network.plugin = calico, nodes >= 51], names: "docker.io/calico/typha:{kk.calico}"}
    - {roles: *nodes, when: [network.plugin = calico, network.calico.typha.enabled = true], names: "docker.io/calico/typha:{kk.calico}"}
    - {roles: *nodes, when: [network.plugin = flannel, release < v3.0.8], names: "docker.io/kubesphere/flannel:v0.12.0"}
    - roles: *nodes
      when: [network.plugin = flannel, release >= v3.0.8]
      names: ["docker.io/flannel/flannel:v0.21.3", "docker.io/flannel/flannel-cni-plugin:v1.1.2"]
    - roles: *nodes
      when: network.plugin = cilium
      names: ["docker.io/cilium/cilium:{kk.cilium}", "docker.io/cilium/operator-generic:{kk.cilium}"]
    - {roles: *nodes, when: network.plugin = kubeovn, names: "docker.io/kubeovn/kube-ovn:{kk.kubeovn}"}
    - {roles: *nodes, when: network.plugin = hybridnet, names: "docker.io/hybridnetdev/hybridnet:v0.8.6"}
    - {roles: *nodes, when: network.multusCNI.enabled = true, names: "docker.io/kubesphere/multus-cni:v3.8"}
    - {roles: worker, when: controlPlaneEndpoint.internalLoadbalancer = haproxy, names: "docker.io/library/haproxy:{kk.haproxy}"}
    - {roles: *masters, when: controlPlaneEndpoint.internalLoadbalancer = kube-vip, names: "docker.io/plndr/kube-vip:{kk.kube_vip}"}
    - {roles: worker, when: kubernetes.kata.enabled = true, names: "docker.io/kubesphere/kata-deploy:stable"}
    - {roles: *nodes, when: kubernetes.nodeFeatureDiscovery.enabled = true, names: "docker.io/kubesphere/node-feature-discovery:v0.10.0"}
    - roles: worker
      when: kubesphere.version is set
      names:
        - docker.io/openebs/provisioner-localpv:3.3.0
        - docker.io/openebs/linux-utils:3.3.0
        - docker.io/kubesphere/ks-installer:{kubesphere.version}

  export: {arches: spec.arches, container_images: spec.images}

  prerequisites:
    programs: sudo
    tools: [{name: tar, early_on: registry}]
    moves:
      - {family: deb, path: /etc/apt/sources.list}
      - {family: deb, path: /etc/apt/sources.list.d, folder: true}
      - {family: rpm, path: /etc/yum.repos.d, folder: true}
    copies_to: /tmp
    terminal: true
    conffiles:
      - {package: chrony, path: /etc/chrony/chrony.conf}

  commands:
    - {when: roles.registry != 0, run: "./kk init registry -f {run.config}"}
    - {when: run.artifact is set, add: "-a {run.artifact}"}
    - {when: [run.artifact is unset, run.push = true], run: "./kk artifact images push -f {run.config} --images-dir kubekey/images"}
    - {run: "./kk create cluster -f {run.config}"}
    - {when: run.artifact is set, add: "-a {run.artifact}"}
    - {when: run.packages = true, add: --with-packages}

basis:
  - {fact: It reads only the top of an image, from: inferred, where: its own images are flat}
  - {fact: "The image path, packages, mount and backups of KubeKey 2 and 3", from: source, where: "kubesphere/kubekey 44214fea, cmd/kk/pkg/bootstrap/os"}
  - {fact: The top-level folders of an artifact, from: inferred}
  - {fact: "All under install, for each release that is listed", from: source, where: "kubesphere/kubekey v3.0.0 to v3.1.12, cmd/kk"}
