schema: 1
name: kubesphere-2
title: KubeSphere 2

# People often copy only part of the package.
recognise:
  any_of: [[Repos], [k8s.iso], [pip27.iso]]

images:
  folder: Repos
  folder_holds: ["*.iso"]
  rules:
    - when: {id: [centos, rhel], arch: amd64}
      path: centos-{major}.{minor}-amd64.iso
    - when: {id: ubuntu, arch: amd64}
      path: ubuntu-{release}-server-amd64.iso
  companions: [k8s.iso, pip27.iso]
  flat: true
  one_for_all: true

sources: replaced

packages:
  required:
    all: [openssl, curl, rsync, socat, unzip, e2fsprogs, xfsprogs, ebtables, ipvsadm, ipset]
    rpm: [libselinux-python, device-mapper-libs, nss]
    deb: [python-apt, apt-transport-https, software-properties-common]
  optional:
    all: [docker-ce, jq, sshpass, python-netaddr, ceph-common, glusterfs-client]
    rpm: [nfs-utils]
    deb: [nfs-common, aufs-tools]

leftovers:
  mounts: [/kubeinstaller]
  ports: [5080]
  processes: [install.sh, ansible-playbook]

python:
  ansible: used
  installs: "2.7"
  major: 2
  modules:
    - {name: netaddr, version: 0.7.19, bundled: true}

basis:
  - {fact: Its yum and apt repositories are flat, from: logs}
  - {fact: "The Repos listing, the CentOS and Ubuntu image names, the mount points", from: logs}
  - {fact: RHEL uses the CentOS name, from: inferred}
  - {fact: Every node gets the controller's image, from: inferred, where: nodes fetch from the controller on port 5080}
  - {fact: It adds its mounts to fstab, from: inferred}
  - {fact: The names of its processes, from: inferred}
  - {fact: It replaces the node's repository files and never restores them, from: source, where: the official FAQ and online installer}
  - {fact: "It installs Ansible 2.7 and netaddr 0.7.19 on Python 2", from: source, where: the official FAQ and online installer}
  - {fact: The packages, from: source, where: the online installer and Kubespray 2.11; the offline list is unverified}
