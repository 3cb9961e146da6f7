schema: 1
name: kubespray
title: Kubespray

recognise:
  any_of: [[cluster.yml, roles]]

inventories: ["inventory/*/*.ini", "inventory/*/hosts.y*ml", "inventory/*/inventory.y*ml"]

sources: used

packages:
  required:
    all: [curl, e2fsprogs, ebtables, iptables, openssl, rsync, socat, tar, unzip, xfsprogs, conntrack]
  optional:
    all: [bash-completion, ipset, ipvsadm]
    rpm: [container-selinux, python3-libselinux]
    deb: [python3-apt]
  skip_installed: true

python:
  ansible: used
  requirements: requirements.txt
  roles: roles
  modules:
    - name: netaddr

basis:
  - {fact: "The packages, which vary with release and settings", from: source, where: "kubernetes-sigs/kubespray 46dbdd39, roles/system_packages/vars/main.yml"}
  - {fact: It needs netaddr on the controller, from: source, where: requirements.txt}
