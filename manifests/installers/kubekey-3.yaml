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
  moves:
    - {family: deb, path: /etc/apt/sources.list}
    - {family: deb, path: /etc/apt/sources.list.d, folder: true}
    - {family: rpm, path: /etc/yum.repos.d, folder: true}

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

basis:
  - {fact: It reads only the top of an image, from: inferred, where: its own images are flat}
  - {fact: "The image path, packages, mount and backups of KubeKey 2 and 3", from: source, where: "kubesphere/kubekey 44214fea, cmd/kk/pkg/bootstrap/os"}
  - {fact: The top-level folders of an artifact, from: inferred}
