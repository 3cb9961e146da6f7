# gapready check BUNDLE --profile example-manifest.yaml
schema: 1
name: acme
title: The Acme installer

images:
  folder: os
  rules: # the first match wins
    - when: {id: [rocky, almalinux], version: 9.10}
      path: el9-next-{machine}.iso
    - when: {family: rpm}
      path: "{id}-{major}.{minor}-{machine}.iso"
    - when: {id: ubuntu}
      path: ubuntu-{series}-{arch}.iso

sources: used

packages:
  required:
    all: [socat, conntrack, chrony]
    deb: [apt-transport-https]
  optional:
    all: [jq]

leftovers:
  mounts: [/opt/acme/mnt]
