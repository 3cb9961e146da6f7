# The lab's KubeKey sites; sourced by `lab`.
# shellcheck shell=bash disable=SC2154,SC2034

# These two export an artifact from the mocked internet, on the operator's machine.
pack_kk3() {
  python3 "$rig/internet.py" trust "$installer_path" kk
  cp "$cache/packages.iso" .
  on operator './kk create config --with-kubernetes v1.33.4 &&
    ./kk create manifest --with-kubernetes v1.33.4 --with-registry'
  local iso='repository: {iso: {localPath: /data/packages.iso}}'
  local system="{arch: amd64, type: linux, id: ubuntu, version: '22.04', $iso}"
  # Only Calico and containerd are packed, so that a scenario can ask for something that is not.
  sed -E -e "s#(operatingSystems:) \[\]#\1 [$system]#" \
    -e '/cilium|flannel|hybridnet|kube-ovn|multus|kata|node-feature/d' \
    -e '/- type: docker$| (harbor|docker-compose):$/,+1d' manifest-sample.yaml >manifest.yaml
  on operator './kk artifact export -m manifest.yaml -o artifact.tar.gz'
  cp kk config-sample.yaml manifest.yaml artifact.tar.gz "$packed"
}

pack_kk4() {
  cp "$installer_path" kk
  cat >manifest.yaml <<END
apiVersion: kubekey.kubesphere.io/v1
kind: Config
spec:
  zone: cn
  download:
    arch: [amd64]
    images: {policy: warn}
    kubernetes: {kube_version: [v1.33.4]}
    cni: {type: [calico]}
    cri: {container_manager: [containerd]}
    iso: [ubuntu-22.04-debs]
END
  on operator './kk create config --with-kubernetes v1.33.4 -o . &&
    ./kk artifact export -c manifest.yaml --workdir /data/export'
  cp kk config-v1.33.4.yaml manifest.yaml "$(find export -name kubekey-artifact.tgz)" "$packed"
}

# These two lay out /data as a careful user would, and set config, inventory and install.
site_kk3() {
  config=config-sample.yaml inventory=config-sample.yaml
  install="./kk create cluster -f $config -a artifact.tar.gz --with-packages"
  cp "$packed"/{kk,artifact.tar.gz,$config} .
  local n login="user: root, password: Lab12345"
  sed -i -e '/- {name: node/d; /- node2/d; s/\(containerManager:\).*/\1 containerd/' \
    -e 's/privateRegistry: ""/privateRegistry: hub.lab\n    auths:\n      hub.lab: LOGIN/' \
    -e 's/LOGIN/{username: admin, password: Lab12345, skipTLSVerify: true}/' $config
  for n in $(seq "$nodes"); do
    sed -i -e "/^  roleGroups:/i\  - {name: node$n, address: @, internalAddress: @, $login}" $config
    sed -i "/{name: node$n,/s/@/10.0.0.1$n/g" $config
    [ "$n" = 1 ] || sed -i "/^  controlPlaneEndpoint:/i\    - node$n" $config
  done
}

site_kk4() {
  config=config-v1.33.4.yaml inventory=inventory.yaml
  local n flags="-c $config -a kubekey-artifact.tgz --set download.fetch=false"
  install="./kk artifact images --push $flags && ./kk create cluster -i $inventory $flags"
  cp "$packed"/{kk,kubekey-artifact.tgz,$config} .
  local auth='{registry: hub.lab, username: admin, password: Lab12345, skip_tls_verify: true}'
  sed -i "/^  image_registry:/a\    auth: $auth" $config
  cat >$inventory <<END
apiVersion: kubekey.kubesphere.io/v1
kind: Inventory
metadata: {name: default}
spec:
  groups:
    k8s_cluster: {groups: [kube_control_plane, kube_worker]}
    kube_control_plane: {hosts: [node1]}
    kube_worker: {hosts: [$(seq -s, -f node%g "$nodes")]}
    etcd: {hosts: [node1]}
  hosts:
END
  for n in $(seq "$nodes"); do
    echo "    node$n:"
    echo "      connector: {type: ssh, host: 10.0.0.1$n, user: root, password: Lab12345}"
    echo "      internal_ipv4: 10.0.0.1$n"
  done >>$inventory
}

# The task that failed and its most telling line, from the end of kk's output.
last_error() {
  awk '/^(writing|trying to reuse) blob/ { push = $0 } # kk 3 goes on after a refused push
    /^error: Pipeline|^Error: task/ { task = line = ""; keep = 0 }
    match($0, /Module\[[^]]*\]|task \[[^]]*\]/) { task = substr($0, RSTART, RLENGTH) ": " }
    keep || /^(stderr:)?[ \t\r]*$|^W[0-9]+ |^To see the stack|^(error)?: Process exited/ { next }
    { line = /PushManifest/ && push ? push : $0; keep = /\[ERROR / }
    END { sub(/^[ \t]*(error: |std(out|err): )?/, "", line); print task line }' "$1" |
    tr -d '\r' | sed -E 's/: Process exited with status.*| sha256:\w{64}//' | cut -c1-300
}

before_install() { :; }

# kk does not wait for its workloads, so the cluster is looked at afterwards.
audit_cluster() { on node1 "bash -s ${members:-$nodes} $whole" <"$rig/audit"; }
