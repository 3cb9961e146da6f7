# One trip across the gap, for the scenarios whose bundle lacks something; sourced by them.
# shellcheck shell=bash disable=SC2154

# Unpacks the artifact into $opened. close_artifact packs it again.
open_artifact() {
  artifact=$(ls artifact.tar.gz kubekey-artifact.tgz 2>/dev/null) || true
  opened=$tmp/opened
  mkdir "$opened" && tar -xzf "$artifact" -C "$opened"
}
close_artifact() { find "$opened" -type f -printf '%P\n' | tar -czf "$artifact" -C "$opened" -T -; }

drop_packages() { # REGEX of whole names
  local iso
  iso=$(find "$opened" -name '*.iso') && rm "$iso"
  "$GAPREADY" pack -o "$iso" $(ls "$cache"/iso/*.deb | grep -vE "/($1)_") && rm "$iso".sha256sum.txt
}

list_images() {
  if [ "$installer" = kk3 ]; then
    jq -r '.manifests[].annotations[]' "$opened/images/index.json"
  else
    find "$opened/images" -name manifests -printf '%P\n' | sed 's#/manifests$##'
  fi | sort
}

drop_images() { # REGEX
  if [ "$installer" = kk3 ]; then
    jq --arg gone "$1" '.manifests |= map(select(.annotations[] | test($gone) | not))' \
      "$opened/images/index.json" >"$tmp/index.json" && mv "$tmp/index.json" "$opened/images"
  else
    find "$opened/images" -name manifests | grep -E "($1)/manifests" | xargs rm -r
    sed -i -E "\#($1):#d" "$opened/manifests.yaml"
  fi
}

# Packs the artifact again without socat, the files that match the patterns, and the images that match $images.
thin_artifact() { # PATTERN...
  local pattern
  open_artifact
  for pattern; do rm -r "$opened"/$pattern; done
  drop_packages socat
  drop_images "$images"
  close_artifact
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

needs_trip() { ! on operator 'gapready check' </dev/null >"$logs/before.txt"; }

# Runs a command that check printed before the trip.
paste_printed() { # REGEX [MACHINE]
  local line
  line=$(grep -E "^ +gapready $1" "$logs/before.txt" | tail -n 1) && on "${2:-operator}" "$line" </dev/null
}

# The first two commands of the trip. They leave extra.iso in the bundle.
go_and_fetch() {
  start_connected
  paste_printed 'facts ' || return
  ! grep Lab12345 site.json || die "the site file has a password"
  on connected 'cat >site.json' <site.json
  paste_printed 'fetch ' connected || return
  on connected 'cat extra.iso' </dev/null >extra.iso
}

# Pastes the three commands that check prints. The last one is undone, which must restore the bundle, and run again.
make_trip() {
  needs_trip
  go_and_fetch
  list_bundle >"$logs/bundle.before"
  paste_printed 'fix .*--iso '
  on operator 'gapready undo' </dev/null
  list_bundle | diff "$logs/bundle.before" -
  paste_printed 'fix .*--iso '
}
