schema: 1
version: "1.2.3"
verdict: not-ready
profile: kubekey-3
bundle:
  path: "/data"
  recognised: true
  entries: []
nodes:
  - name: node1
    verdict: not-ready
    os:
      id: ubuntu
      name: "Ubuntu"
      release: "22.04.3"
      series: ""
      family: ""
      arch: amd64
      supported: false
    image: {}
  - name: node2
    verdict: not-ready
    os:
      id: ubuntu
      name: "Ubuntu"
      release: "22.04.3"
      series: ""
      family: ""
      arch: amd64
      supported: false
    image: {}
  - name: node3
    verdict: not-ready
    os:
      id: ubuntu
      name: "Ubuntu"
      release: "22.04.3"
      series: ""
      family: ""
      arch: amd64
      supported: false
    image: {}
findings:
  - id: node.reachable
    status: unknown
    node: node3
    summary: "SSH to 10.0.0.13:22 was refused."
  - id: config
    status: warn
    summary: "etcd has 2 members."
  - id: image.name
    status: fail
    node: node1
    summary: "The installer will open a.iso, which does not exist."
    evidence:
      - "b.iso fits."
    next: "gapready fix"
    run_on: here
  - id: packages
    status: fail
    node: node2
    summary: "The ISO lacks ipset."
    next: "gapready pack -o new.iso /data/carried"
    run_on: here
  - id: binaries
    status: pass
    summary: "All 10 are there."
  - id: container-images
    status: skip
    summary: "This follows from the registry, so it is not listed."
    next: "gapready check"
    run_on: here
  - id: registry
    status: fail
    summary: "Registry 10.0.0.5:5000 refused the connection."
  - id: prerequisites
    status: fail
    node: node2
    summary: "Port 6443 is in use."
    next: "ss -ltnp"
    run_on: node
  - id: leftovers
    status: fail
    node: node1
    summary: "An earlier install left /tmp/kubekey/iso mounted."
    next: "gapready fix --clean"
    run_on: here
  - id: leftovers
    status: fail
    node: node2
    summary: "An earlier install left /tmp/kubekey/iso mounted."
    next: "gapready fix --clean"
    run_on: here
unchecked:
  - id: node.reachable
    reason: "SSH to 10.0.0.13:22 was refused."
    next: "gapready check"
    run_on: here
    nodes:
      - node3
  - id: container-images
    reason: "This follows from the registry, so it is not listed."
    next: "gapready check"
    run_on: here
changes: []
not_covered:
  - firewalls
  - "disk speed"
