# Shared by the scripts beside it, which run in a guest kernel without a network. $IMAGES is what make-images built.
BUNDLE='/data/离线 包'
mkdir -p "$BUNDLE"
rm -f /usr/bin/ansible* /usr/local/bin/ansible* # this is no controller
echo '/dev/root / hostfs defaults 0 0' >/etc/fstab
rm -rf /etc/yum.repos.d /etc/apt/{sources.list,sources.list.d,apt.conf.d,trusted.gpg.d} /var/lib/apt/lists /etc/{os-release,debian_version}
mkdir -p /etc/yum.repos.d /etc/apt/{sources.list.d,apt.conf.d,trusted.gpg.d} /var/lib/apt/lists/partial

be_centos() {
  printf '%s\n' 'ID="centos"' 'ID_LIKE="rhel fedora"' 'VERSION_ID="7"' >/etc/os-release
  echo 'CentOS Linux release 7.9.2009 (Core)' >/etc/centos-release
  echo '%_dbpath /var/lib/rpm' >~/.rpmmacros
  printf '[main]\ngpgcheck=1\nplugins=0\n' >/etc/dnf/dnf.conf
  rm -rf /var/lib/rpm /opt/socat
  rpm -i "$IMAGES/base.rpm" 2>/dev/null
  ISO=$BUNDLE/centos-7.9-amd64.iso
}

be_ubuntu() {
  printf '%s\n' ID=ubuntu ID_LIKE=debian 'VERSION="24.04 LTS"' 'VERSION_ID="24.04"' >/etc/os-release
  # A small database of its own, since the build machine has some of the packages.
  mkdir -p /var/lib/dpkg && mount -t tmpfs -o mode=755 tmpfs /var/lib/dpkg && mkdir /var/lib/dpkg/{info,updates}
  printf '%s\n' 'Package: base' 'Status: install ok installed' 'Version: 1' 'Architecture: amd64' 'Maintainer: m' 'Description: d' >/var/lib/dpkg/status
  rm -f /opt/socat /var/lib/dpkg/info/* && touch /var/lib/dpkg/info/base.list
  ISO=$BUNDLE/ubuntu-24.04-amd64.iso
}

use_image() { rm -f "$ISO" && cp "$IMAGES/$1.iso" "$ISO"; }

# fail ends the script even from a list joined by &&, where set -e does not.
fail() { cat /tmp/report /tmp/stderr; echo "FAILED: $1"; exit 1; }

# run EXIT ARG... runs gapready and keeps its report. The guest is a part of a site, so 0 also allows what was not tried.
run() {
  local code=0
  gapready "${@:2}" --format json >/tmp/report 2>/tmp/stderr || code=$?
  if [ "$1 $code" = '0 3' ] && jq -e 'all(.findings[]; .status != "unknown")' /tmp/report; then code=0; fi
  [ $code = "$1" ] || fail "exit code $code, want $1"
}

# has ID STATUS TEXT requires such a finding in the last report.
has() {
  jq -e --arg id "$1" --arg status "$2" --arg text "$3" \
    'any(.findings[]; .id == $id and .status == $status and ([.summary, .evidence[]?, .next, .refused] | join("\n") | contains($text)))' /tmp/report ||
    fail "not in the report"
}

changed_nothing() { jq -e '.changes == []' /tmp/report || fail "not in the report"; }

# paste ID runs the command of the finding, as printed.
paste() {
  local command
  command=$(jq -er --arg id "$1" 'first(.findings[] | select(.id == $id)) | .next' /tmp/report) && bash -c "$command" || fail "cannot run: $command"
}

mounted() { findmnt -rn -t iso9660 | grep -c "^$1" || true; }

state() {
  findmnt -rn -o TARGET,FSTYPE,VFS-OPTIONS
  losetup -ln -O BACK-FILE | sort
  find /etc/fstab /etc/yum.repos.d* /etc/apt/sources* /mnt -xdev -printf '%p %y %m %u %l\n' -type f -exec md5sum {} \; | sort
  find /etc /etc/apt -maxdepth 1 -name 'gapready*'
}

# undo_to STATE [RUNS] takes back runs, and requires that state.
undo_to() {
  for _ in $(seq "${2:-1}"); do gapready undo; done
  diff <(echo "$1") <(state)
}
