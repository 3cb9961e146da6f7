# signatures IMAGE TEXT [FLAG...] requires that report, and that the printed command installs.
signatures() {
  use_image "$1"
  run 0 fix "$BUNDLE" --mount --package socat "${@:3}"
  has mount pass "Signature checking is $2"
  [ "$(grep -c gpgcheck=1 /etc/yum.repos.d/gapready.repo)" = "$(if [[ $2 = on* ]]; then grep -c baseurl /etc/yum.repos.d/gapready.repo; else echo 0; fi)" ]
  paste mount
  grep yes /opt/socat
  run 0 fix "$BUNDLE" --mount --package socat "${@:3}"
  changed_nothing
  gapready undo
  be_centos
}
be_centos
signatures signed 'off: neither the ISO nor the node has'
signatures dvd on.
signatures mixed on.
signatures mixed 'off: neither the ISO nor the node has' --package extra
rpm --import "$IMAGES/vendor.asc"
signatures signed on.
install -D "$IMAGES/vendor.asc" '/etc/pki/rpm-gpg/RPM-GPG-KEY my,$arch'
signatures signed on.
