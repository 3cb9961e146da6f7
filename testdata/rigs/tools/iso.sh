debian genisoimage xorriso libarchive-tools rpm createrepo-c dnf dpkg-dev apt-utils python3 util-linux

# Real packages for pack to index. The tests themselves have no network.
# shellcheck disable=SC2154 # install-tools sets $tools
if [ ! -d "$tools/debs" ]; then
  mkdir -p "$tools/debs.part"
  (cd "$tools/debs.part" && apt-get -qq -o APT::Sandbox::User=root download socat conntrack ipset ebtables chrony ipvsadm rsync unzip libc6 python3-netaddr nfs-common jq)
  mv "$tools/debs.part" "$tools/debs"
fi
