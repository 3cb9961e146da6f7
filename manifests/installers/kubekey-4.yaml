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

basis:
  - {fact: It reads only the top of an image, from: inferred, where: its own images are flat}
  - {fact: "The image path, packages and backups of 4.0.5 and later", from: source, where: "kubesphere/kubekey 1c3204b1, builtin/core/roles/native/repository/tasks"}
  - {fact: Earlier 4.0 releases fail to restore their backups, from: logs, where: "kubesphere/kubekey#3106"}
  - {fact: "The mount point and repository file are those of KubeKey 3, and an artifact's top-level folders", from: inferred}
  - {fact: The container images that a chart starts, from: inferred, where: the lists from which it exports them}
