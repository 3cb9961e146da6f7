# One trip across the gap, for the scenarios whose bundle lacks something; sourced by them.
# shellcheck shell=bash disable=SC2154

# Packs the artifact again without socat, the files that match the patterns, and the images that match $images.
thin_artifact() { # PATTERN...
  local artifact pattern iso dir=$tmp/thinned
  artifact=$(ls artifact.tar.gz kubekey-artifact.tgz 2>/dev/null) || true
  mkdir "$dir" && tar -xzf "$artifact" -C "$dir"
  for pattern; do rm -r "$dir"/$pattern; done
  iso=$(find "$dir" -name '*.iso') && rm "$iso"
  "$GAPREADY" pack -o "$iso" $(ls "$cache"/iso/*.deb | grep -v /socat_) && rm "$iso".sha256sum.txt
  if [ "$installer" = kk3 ]; then
    jq --arg gone "$images" '.manifests |= map(select(.annotations[] | test($gone) | not))' \
      "$dir/images/index.json" >"$tmp/index.json" && mv "$tmp/index.json" "$dir/images"
  else
    find "$dir/images" -name manifests | grep -E "$images" | xargs rm -r
    sed -i -E "\#($images):#d" "$dir/manifests.yaml"
  fi
  (cd "$dir" && find . -type f -printf '%P\n') | tar -czf "$artifact" -C "$dir" -T -
}

start_connected() {
  start_machine connected 10.0.0.8 && online connected
  on connected 'install /dev/stdin /usr/local/bin/gapready' <"$GAPREADY"
  ip address add 10.0.0.3/24 dev br0
  python3 "$rig/archive.py" 10.0.0.3 2>"$logs/archive.log" &
  on connected 'echo 10.0.0.3 archive.ubuntu.com >>/etc/hosts'
  wait_for 60 curl -sk https://10.0.0.3/
}

list_bundle() { find . -printf '%p %y %m %l\n' -type f -exec sha256sum {} + | sort; }

# Pastes the three commands that check prints. The last one is undone, which must restore the bundle, and run again.
make_trip() {
  start_connected
  on operator 'gapready check' </dev/null >"$logs/before.txt" && return 1
  printed() { grep -E "^ +gapready $1" "$logs/before.txt" | tail -n 1; }
  on operator "$(printed 'facts ')" </dev/null
  grep Lab12345 site.json && return 1
  on connected 'cat >site.json' <site.json
  on connected "$(printed 'fetch ')" </dev/null
  on connected 'cat extra.iso' </dev/null >extra.iso
  list_bundle >"$logs/bundle.before"
  on operator "$(printed 'fix .*--iso ')" </dev/null
  on operator 'gapready undo' </dev/null
  list_bundle | diff "$logs/bundle.before" -
  on operator "$(printed 'fix .*--iso ')" </dev/null
}
