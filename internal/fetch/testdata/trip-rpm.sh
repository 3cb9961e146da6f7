# See trip.sh. The connected machine is the guest itself.
rm -rf /etc/yum.repos.d
connect() {
  mkdir /etc/yum.repos.d
  printf '[mirror]\nname=mirror\nbaseurl=%s\n' "$1" >/etc/yum.repos.d/mirror.repo
  rpm -i had/*.rpm
}
disconnect() { rm -r /etc/yum.repos.d; }
forget() { rpm --root "$root" -e "$@"; }
