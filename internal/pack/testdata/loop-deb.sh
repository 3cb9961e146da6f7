# See loop.sh. The node is the guest itself. apt keeps the old image's lists, as it would after a failed install.
node=()
rm -rf /etc/apt/sources.list.d/* /var/lib/apt/lists/*
: >/etc/apt/sources.list

build() {
  mkdir -p package/DEBIAN
  printf 'Package: %s\nVersion: %s\nArchitecture: %s\nMaintainer: x\nDescription: x\n%s' \
    "$2" "$3" "$(dpkg --print-architecture)" "${4:+Depends: $4 (= $3)$'\n'}" >package/DEBIAN/control
  dpkg-deb -b package "$1"
}
index() (cd "$1" && dpkg-scanpackages . >Packages && gzip -k Packages && apt-ftparchive release . >../Release && mv ../Release .)
preinstall() { dpkg -i "$1"/*.deb; }
install() {
  echo "deb [trusted=yes] file://$PWD/mnt /" >image.list
  local only=(-o "Dir::Etc::SourceList=$PWD/image.list")
  apt-get "${only[@]}" update && apt-get "${only[@]}" install -y "$@"
}
installed() { dpkg-query -W -f '${db:Status-Status} ${Package}=${Version}\n' 'loop-*' | sed -n 's/^installed //p'; }
