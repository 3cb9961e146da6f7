# signatures IMAGE TEXT requires that report, and that the printed command installs.
signatures() {
  use_image "$1"
  run 0 fix "$BUNDLE" --mount --package socat
  has mount pass "Signature checking is $2"
  [ "$(grep -c trusted=yes /etc/apt/sources.list.d/gapready.list)" = "$(if [[ $2 = on* ]]; then echo 0; else echo 1; fi)" ]
  paste mount
  grep yes /opt/socat
  gapready undo
  dpkg -P socat
  rm -f /var/lib/apt/lists/_*
}
be_ubuntu
signatures dists 'off: neither the ISO nor the node has'
signatures dists-with-key on.
signatures dists-expired 'off: neither the ISO nor the node has'
install -D -m 644 "$IMAGES/vendor.gpg" /etc/apt/keyrings/vendor.gpg
signatures dists on.
mv /etc/apt/keyrings/vendor.gpg /etc/apt/trusted.gpg.d
signatures dists on.
