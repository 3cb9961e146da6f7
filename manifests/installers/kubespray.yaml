schema: 1
name: kubespray
title: Kubespray

recognise:
  any_of: [[cluster.yml, roles]]
  within: [kubespray-*, outputs/kubespray-*]

sources: used

packages:
  skip_installed: true
  keeps_apt_lists: true
  # The checkout says which packages a node gets. These stand in where there is no checkout, inventory or Ansible to ask.
  required:
    all: [bash-completion, curl, e2fsprogs, ebtables, iptables, ipvsadm, openssl, rsync, socat, tar, unzip, xfsprogs]
    rpm: [container-selinux, iproute, libseccomp, nss]
    deb: [apparmor, apt-transport-https, conntrack, iproute2, libseccomp2, python3-apt]
  optional: {rpm: iputils, deb: iputils-ping}
  table:
    - {names: [conntrack, device-mapper-libs], when: {family: rpm}, unless: &euler {id: openEuler}}
    - {names: [conntrack-tools, device-mapper], when: *euler}
    - {names: python3-libselinux, when: {id: [centos, rhel]}, unless: {version: 7}}
    - {names: software-properties-common, when: {family: deb}, unless: {id: debian, version: 13}}
    - {names: gnupg, when: {id: debian, version: [11, 12]}}
    - {names: mergerfs, when: {id: debian, version: 12}}

python:
  ansible: used
  requirements: requirements.txt
  roles: roles
  modules:
    - name: netaddr
    - name: jmespath
  spare: [pbr, ruamel.yaml, bcrypt, passlib]

basis:
  - {fact: The packages of the default settings, from: source, where: "kubernetes-sigs/kubespray v2.30.0: the role system_packages"}
  - {fact: It needs netaddr and jmespath on the controller, from: source, where: requirements.txt}
  - {fact: The checkout may lie in outputs, from: source, where: kubespray-offline/kubespray-offline 2ef41a1}
