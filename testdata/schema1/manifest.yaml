# Every key of schema 1. It stands for what users have stored, so never edit it.
schema: 1
name: stored
title: The stored installer
recognise: {program: setup, modules: [example.com/setup], any_of: [[media, setup.yml]]}
images:
  folder: media
  folder_holds: ["*.iso"]
  rules:
    - when: {id: rocky, id_like: rhel centos fedora, family: rpm, version: 9.10, version_has: Onyx, arch: x86_64}
      path: "{id}/{id_lower}-{version_id}-{release}-{series}-{major}-{minor}-{arch}-{machine}.iso"
  companions: [tools.iso]
  flat: true
  one_for_all: true
artifact: {into: work, holds: [media], leaves: [done], command: [./setup, unpack]}
sources: replaced
packages:
  required: {all: [socat], rpm: [nss], deb: [gnupg]}
  optional: {all: [jq], rpm: [nfs-utils], deb: [nfs-common]}
  skip_installed: true
  only_on: [{id: rocky}]
leftovers:
  mounts: [/opt/setup]
  files: [/etc/yum.repos.d/setup.repo]
  backups: [{of: /etc/yum.repos.d, pattern: /etc/yum.repos.d.setup-*}]
  ports: [5080]
  processes: [setup]
python:
  ansible: used
  installs: 2.7
  major: 2
  modules: [{name: netaddr, version: 0.7.19, bundled: true}]
  requirements: requirements.txt
  roles: roles
basis: [{fact: All of it, from: inferred, where: nowhere}]
