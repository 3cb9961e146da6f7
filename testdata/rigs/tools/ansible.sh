# shellcheck disable=SC2154 # install-tools sets $tools
debian ansible python3-netaddr python3-paramiko openssh-server openssh-client openssl sshpass sudo rsync

# conda_alone ENVIRONMENT SPEC adds one package without asking the solver, which a package's address does.
conda_alone() {
  local prefix=$tools/$1 address
  [ "$(cat "$prefix/.alone" 2>/dev/null)" != "$2" ] || return 0
  address=$(micromamba search --json --override-channels -c conda-forge "$2" | grep -o -m 1 '"url": *"[^"]*' | cut -d '"' -f 4)
  micromamba install -q -y -p "$prefix" "$address"
  echo "$2" >"$prefix/.alone"
}

# The Ansible of KubeSphere 2. The cloud clients that it declares no longer resolve for Python 2.
conda ansible-2.7 python=2.7 jinja2 pyyaml six cryptography setuptools
conda_alone ansible-2.7 ansible=2.7.10=py27_0
"$tools/ansible-2.7/bin/python" -m compileall -q "$tools/ansible-2.7/lib" >/dev/null || true # micromamba cannot, on Python 2

# A current Ansible without collections, and a netaddr that is too new for Python 2.
conda ansible-current python=3.13 ansible-core=2.20
conda netaddr-1.3 python=3.13 netaddr=1.3.0
