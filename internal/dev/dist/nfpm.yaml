# make dist runs nfpm in the tree that it has staged for one architecture.
name: gapready
arch: ${ARCH}
version: ${VERSION}
section: admin
maintainer: The gapready project
description: |
  Preflight check for offline Kubernetes and KubeSphere installs
  Says whether the install will get through on a node, and why not,
  and fixes what can be fixed, reversibly.
rpm:
  buildhost: localhost
  compression: gzip # CentOS 7 cannot unpack zstd
contents:
  - {src: bin/gapready, dst: /usr/bin/gapready}
  - {src: share/man/man1/gapready.1.gz, dst: /usr/share/man/man1/gapready.1.gz}
  - {src: share/bash-completion/completions/gapready, dst: /usr/share/bash-completion/completions/gapready}
  - {src: share/zsh/site-functions/_gapready, dst: /usr/share/zsh/site-functions/_gapready, packager: rpm}
  - {src: share/zsh/site-functions/_gapready, dst: /usr/share/zsh/vendor-completions/_gapready, packager: deb}
  - {src: share/doc/gapready, dst: /usr/share/doc/gapready, type: tree}
