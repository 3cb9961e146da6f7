# Makes the site that internal/dev/randomsite draws for $SEED; sourced by the scenario random-site.
# shellcheck shell=bash disable=SC2154,SC2034
draw() { go -C "$rig/../../.." run ./internal/dev/randomsite/draw "$1" "$installer" "$SEED"; }

# Sets version, runtime, plugin, balancer, registry, storage, loss and unit.
settings=$(draw settings) || die "no site was drawn"
eval "$settings"
[[ $installer,$balancer != kk?,haproxy ]] || nodes=2 # kk runs HAProxy only on a plain worker
[ "$installer,$plugin" != kubespray,cilium ] || GAPREADY_FLAGS+=' --ignore container-images:cilium' # its chart is the user's
vip=10.0.0.100
case $registry in
https) address=hub.lab ;;
http) address=hub.lab:5001 ;;
prefix) address=hub.lab/mirror ;;
own) address=dockerhub.kubekey.local ;;
esac

prepare_machines() {
  local n program
  for n in $(seq "$nodes"); do
    on "node$n" "sed -i s/v1.33.4/v$version/ /opt/lab/stand-ins/kubelet"
    [ "$runtime" != containerd ] || continue
    trust "node$n"
    for program in containerd docker dockerd cri-dockerd crio; do
      on "node$n" "install /dev/stdin /opt/lab/stand-ins/$program" <"$rig/stand-ins/engine"
    done
  done
  [ "$registry" = http ] || return 0
  REGISTRY_HTTP_ADDR=10.0.0.1:5001 "$cache/opt/bin/docker-registry" serve "$tmp/registry.yaml" >"$logs/plain.log" 2>&1 &
  wait_for 60 curl -sf http://10.0.0.1:5001/v2/
}

configure_kk3() {
  edit() { sed -i -E "$1" "$config"; }
  edit "s/v1.33.4/v$version/; s/(containerManager:).*/\1 $runtime/; s/(plugin:).*/\1 $plugin/"
  [ "$balancer" = none ] || edit "/^  controlPlaneEndpoint:/a\    internalLoadbalancer: $balancer"
  [ "$balancer" != kube-vip ] || edit "s/^    address: \"\"/    address: $vip/"
  [ "$storage" = none ] || edit '/^  addons:/i\  storage: {openebs: {basePath: /var/openebs/local}}'
  case $registry in
  http) edit "s/hub.lab/$address/; s/\{username: admin.*/{plainHTTP: true}/; s/(insecureRegistries:).*/\1 ['$address']/" ;;
  prefix) edit 's/(namespaceOverride:).*/\1 mirror/' ;;
  own)
    edit "s/hub.lab/$address/; s/username: admin, password: Lab12345, //; /^  roleGroups:/a\    registry: [node1]"
    on operator "echo 10.0.0.11 $address >>/etc/hosts"
    ;;
  esac
}

configure_kk4() {
  edit() { sed -i -E "$1" "$config"; }
  local auth="registry: $address, username: admin, password: Lab12345, skip_tls_verify: true"
  [ "$registry" != http ] || auth="registry: '$address', plain_http: true"
  # kk 4 writes the versions that go with this Kubernetes into its config.
  rm "$config" && on operator "./kk create config --with-kubernetes v$version -o ." && mv "config-v$version.yaml" config.yaml
  install=${install//$config/config.yaml} config=config.yaml
  edit "/^  image_registry:/a\    auth: {$auth}"
  edit "s/(container_manager:).*/\1 $runtime/; s/(type:) calico/\1 $plugin/"
  [ "$registry" != http ] || edit "/^  cri:/a\    registry: {insecure_registries: ['$address']}"
  [ "$balancer" = none ] || edit "s/(type:) local/\1 $balancer/"
  [ "$balancer" != kube-vip ] || edit "/^      kube_vip:/a\        address: $vip"
  [ "$storage" = local ] || edit '/^    local:/,+2s/true/false/'
  [ "$storage" != nfs ] || edit '/^    nfs:/,+1s/enabled: false.*/enabled: true\n      server: 10.0.0.1/'
}

# The settings go into the group's last file, so that they count over the sample's.
configure_kubespray() {
  local url=https://hub.lab store=$tmp/registry/docker/registry/v2
  [ "$registry" != http ] || url=http://$address
  sed -i -e "s/^kube_version: .*/kube_version: $version/; s#^registry_host: .*#registry_host: $address#" \
    -e "s#prefix: hub.lab#prefix: ${url#*//}#; s#https://hub.lab#$url#" "$config"
  [ "$registry" != prefix ] || { mv "$store"/{repositories,mirror} && mkdir "$store/repositories" && mv "$store"/{mirror,repositories}; }
  {
    echo "container_manager: $runtime"
    echo "kube_network_plugin: $plugin"
    [ "$runtime" != crio ] || echo "crio_registries: [{prefix: '${url#*//}', location: '${url#*//}', insecure: true, unqualified: false}]"
    [ "$plugin" != cilium ] || echo 'cilium_install_extra_flags: --chart-directory /opt/cilium'
    case $balancer in
    kube-vip) printf '%s\n' kube_{vip,vip_arp,vip_controlplane}'_enabled: true' 'kube_proxy_strict_arp: true' "kube_vip_address: $vip" ;;
    *) printf '%s\n' 'loadbalancer_apiserver_localhost: true' "loadbalancer_apiserver_type: $balancer" ;;
    esac
    [ "$storage" = none ] || echo "${storage/-/_}_provisioner_enabled: true"
    echo "local_path_provisioner_helper_image_repo: $address/library/busybox"
  } >"${inventory%/*}/group_vars/k8s_cluster/site.yml"
  on operator 'mkdir -p ~/.docker && cat >~/.docker/config.json' <<<"{\"auths\": {\"hub.lab\": {\"auth\": \"$(printf admin:Lab12345 | base64)\"}}}"
}

# Each lose_ function removes the drawn parts of the bundle, and prints their names.
lose_kk3() { lose_from_artifact; }
lose_kk4() { lose_from_artifact; }

lose_from_artifact() {
  local part gone
  open_artifact
  gone=$(ls "$cache/iso" | sed -n 's/_.*deb$//p' | draw lost) && echo "$gone"
  drop_packages "$(paste -sd'|' <<<"$gone")" >&2
  if [ "$unit" = image ]; then
    for part in $(list_images | draw lost); do echo "$part" && drop_images "$part"; done
  fi
  for part in $(find "$opened" -type f -printf '%P\n' | sort | draw lost); do
    [[ $unit = image && $part =~ ^(images/|manifests.yaml) ]] || { echo "$part" && rm "$opened/$part"; }
  done
  close_artifact
}

# Kubespray's bundle is on the site's servers. A registry that has lost a file is one whose image lacks a layer.
lose_kubespray() {
  local part store=$tmp/registry/docker/registry/v2/repositories kind=_manifests
  [ "$unit" = image ] || kind=_layers
  for part in $(find "$files" -type f ! -path '*/apt/*' -printf '%P\n' | sort | draw lost); do
    echo "$part" && rm "$files/$part"
  done
  for part in $(find "$store" -name $kind -printf '%P\n' | sort | draw lost); do
    echo "$part" && rm -r "${store:?}/$part"
  done
}

# A step that fails does not end the run: the last check and the installer tell what is left.
travel_kk3() { go_and_fetch || true; paste_printed 'fix .*--iso ' || true; }
travel_kk4() { travel_kk3; }

# The printed rsync is run beside the file server, since that has no sshd.
travel_kubespray() {
  local copy
  go_and_fetch || true
  paste_printed 'fix .*--iso ' | tee "$logs/fixed.txt" || true
  copy=$(grep -E '^ +rsync ' "$logs/fixed.txt") || return 0
  on operator "${copy/hub.lab:WEB_ROOT//opt/lab/shared/web}" </dev/null
  cp -r "$tmp/shared/web/." "$files"
}

if [ "$installer" != kubespray ]; then
  before_install() {
    [ "$balancer" != kube-vip ] || on node1 "ip address add $vip/32 dev eth0" # as kube-vip would
    [ "$installer,$storage" != kk3,local ] || printed="${printed:-$install} --with-local-storage"
  }

  # The load balancers are static pods, which the API server does not list here.
  audit_cluster() {
    local n
    on node1 "bash -s $nodes" <"$rig/audit" || return
    for n in $(seq "$nodes"); do
      on "node$n" 'for image in $(sed -n "s/^[ -]*image: //p" /etc/kubernetes/manifests/* | tr -d \"); do
        echo "$image" && /opt/lab/stand-ins/crictl pull "$image" || { echo "$HOSTNAME cannot pull $image" && exit 1; }
      done' </dev/null || return
    done
  }
fi
