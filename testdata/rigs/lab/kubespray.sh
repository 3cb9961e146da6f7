# The lab's Kubespray site; sourced by `lab`. It follows Kubespray's guide to an offline environment:
# hub.lab has a registry, and on port 8080 a file server with an apt repository.
# shellcheck shell=bash disable=SC2154,SC2034
machine_root=$cache/server_root
files=$tmp/files

# The real containerd here reads only the config of version 1.x, and the real kubeadm is 1.33.4.
versions='kube_version: 1.33.4
containerd_version: 1.7.27'

# Copies the checkout, and has Kubespray's own script list its files and images.
pack_kubespray() {
  cp -a "$installer_path" kubespray && rm -rf kubespray/{.git,docs,tests}
  python3 "$rig/mirror.py" checksums kubespray/roles/kubespray_defaults/vars/main/checksums.yml
  echo "$versions" >versions.yml
  on operator 'cd kubespray/contrib/offline && ./generate_list.sh -e @/data/versions.yml'
  mv kubespray/contrib/offline/temp/{files,images}.list "$packed"
  rm -r kubespray/contrib/offline/temp
  cp -a kubespray "$packed"
}

# For scenarios: these put more on the site's servers, or take an image away. The files are in $files/HOST/PATH.
add_files() { python3 "$rig/mirror.py" files "$files" "$@"; } # PUBLIC-URL...
add_images() { python3 "$rig/mirror.py" images "$@"; }        # HOST/NAME:TAG..., which becomes hub.lab/NAME:TAG
remove_image() { rm -r "$tmp/registry/docker/registry/v2/repositories/$1"; } # NAME

start_file_server() {
  mkdir -p "$files" && cp -r "$cache/iso" "$files/apt"
  python3 -m http.server -b 10.0.0.1 -d "$files" 8080 >"$logs/files.log" 2>&1 &
  wait_for 60 curl -sf http://10.0.0.1:8080/apt/Packages.gz
}

write_inventory() {
  local n
  {
    echo '[all]'
    for n in $(seq "$nodes"); do echo "node$n ansible_host=10.0.0.1$n ip=10.0.0.1$n"; done
    printf '%s\n' '[kube_control_plane]' node1 '[etcd]' node1 '[kube_node]'
    seq -f node%g "$nodes"
  } >"$inventory"
}

# Makes /data the checkout, filled in as a careful user would, and sets config, inventory and install.
site_kubespray() {
  local folder=inventory/mycluster n
  config=$folder/group_vars/all/offline.yml inventory=$folder/inventory.ini
  install='ansible-playbook -i inventory/mycluster/inventory.ini -b cluster.yml'
  cp -a "$packed/kubespray/." . && cp -a inventory/sample $folder
  write_inventory
  sed -i -E 's/^# (\w+_image_repo|\w+_download_url):/\1:/' $config
  cat >>$config <<END

registry_host: hub.lab
files_repo: http://hub.lab:8080
containerd_registries_mirrors:
  - prefix: hub.lab
    mirrors:
      - {host: "https://hub.lab", capabilities: [pull, resolve], skip_verify: true}
$versions
# The template for containerd 1.x wants engine and root, which the default of this variable lacks.
containerd_runc_runtime: {name: runc, type: io.containerd.runc.v2, engine: "", root: "", options: {}}
download_retries: 1
pkg_install_retries: 1
retry_stagger: 1
END

  start_file_server
  mapfile -t list <"$packed/files.list" && add_files "${list[@]}"
  mapfile -t list <"$packed/images.list" && add_images "${list[@]}"
  on operator 'install -m 600 /dev/stdin /root/.ssh/id_ed25519' <"$cache/keys/id"
  for n in $(seq "$nodes"); do
    on "node$n" 'mkdir -p /run/systemd/system && cat >/root/.ssh/authorized_keys &&
      echo "deb [trusted=yes] http://hub.lab:8080/apt ./" >/etc/apt/sources.list && apt-get update' <"$cache/keys/id.pub"
  done
}

# The install ends with the download role. By then Kubespray has asked for all packages, files and images.
before_install() {
  sed -i '/^- name: Install etcd$/,$d' "$tmp/data/playbooks/cluster.yml"
}

audit_cluster() { :; }

# The last task that failed, and its message.
last_error() {
  awk '/^(TASK|RUNNING HANDLER) \[/ { task = $0; sub(/ \*+$/, "", task) }
    /^(fatal|failed): |^ERROR!/ { error = task ": " $0; next }
    /^ +"msg": / && error ~ /\{$/ { error = error $0 }
    END { print error }' "$1" | sed -E 's/(fatal|failed): .*"msg": //' | cut -c1-300
}
