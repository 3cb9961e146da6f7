as_nobody() { setpriv --reuid=65534 --regid=65534 --clear-groups /tmp/gapready "$@"; }
install "$(command -v gapready)" /tmp/gapready

be_ubuntu
(! dpkg -i "$IMAGES"/debs/broken_*.deb)
run 1 check --node-only && has package-manager fail 'broken: half-configured'
touch /tmp/mended && paste package-manager
run 0 check --node-only

# apt keeps its lock while a hook runs.
apt-get -y -o DPkg::Pre-Invoke::='touch /tmp/held; until [ -e /tmp/go ]; do sleep 0.1; done' remove broken &
until [ -e /tmp/held ]; do sleep 0.1; done
run 1 check --node-only && has package-manager fail "apt-get (pid $!) holds the lock /var/lib/dpkg/lock-frontend"
{ as_nobody check --node-only || true; } | grep "apt-get (pid $!) holds"
touch /tmp/go && wait $!
as_nobody check --node-only --strict=false
rm /tmp/held /tmp/go

# dnf and rpm keep theirs while a scriptlet runs.
be_centos
printf '%s\n' 'Name: slow' 'Version: 1' 'Release: 1' 'Summary: s' 'License: none' 'BuildArch: noarch' '%description' '%files' \
  '%post -p <lua>' 'io.open("/tmp/held", "w"):close(); while not posix.access("/tmp/go") do posix.sleep(1) end' >/tmp/slow.spec
rpmbuild --quiet -bb --define '_rpmdir /tmp' /tmp/slow.spec
for holder in 'rpm -i' 'dnf -y install'; do
  $holder /tmp/noarch/slow-1-1.noarch.rpm &
  until [ -e /tmp/held ]; do kill -0 $! && sleep 0.1; done
  run 1 check --node-only && has package-manager fail "(pid $!) holds"
  touch /tmp/go && paste package-manager && wait $!
  run 0 check --node-only
  rm /tmp/held /tmp/go && rpm -e slow
done
