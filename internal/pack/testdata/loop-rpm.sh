# See loop.sh. The node is a tree that dnf installs into.
root=$PWD/node
node=(--root "$root")
mkdir -p "$root/etc"
printf 'NAME="Rocky Linux"\nID=rocky\nVERSION_ID=9.3\n' >"$root/etc/os-release"
echo '%_dbpath /var/lib/rpm' >~/.rpmmacros

build() {
  printf 'Name: %s\nVersion: %s\nRelease: 1.el9\nLicense: MIT\nSummary: x\n%s\n%%description\n%%files\n' "$2" "$3" "${4:+Requires: $4 = $3-1.el9}" >spec
  rpmbuild -bb --quiet --define "_rpmdir $PWD/$1" spec
  mv "$1"/*/*.rpm "$1"
}
index() { createrepo_c -q "$1"; }
preinstall() { rpm --root "$root" -i "$1"/*.rpm; }
install() { dnf -y --installroot "$root" --releasever 9 --nogpgcheck --refresh --repofrompath "image,$PWD/mnt" install "$@"; }
installed() { rpm --root "$root" -qa --qf '%{NAME}=%{VERSION}\n'; }
