# Kubespray on Ubuntu 24.04 with its stock sources.
be_ubuntu && use_image debs && mkdir "$BUNDLE/roles" && touch "$BUNDLE/cluster.yml"
cat >/etc/apt/sources.list.d/ubuntu.sources <<'END'
Types: deb
URIs: http://archive.ubuntu.com/ubuntu/
Suites: noble noble-updates
Components: main universe

Types: deb
URIs: http://security.ubuntu.com/ubuntu/
Suites: noble-security
Components: main universe
END
before=$(state)

run 1 check "$BUNDLE" --node-only && has repo.sources fail archive.ubuntu.com
(umask 077 && run 1 fix "$BUNDLE" --node-only --mount)
has mount pass 'Signature checking is off: the repository is not signed'
paste mount 2>&1 | tee /tmp/log
grep yes /opt/socat && [ ! -e /opt/extra ] && (! grep -e ubuntu.com -e '^[WE]:' /tmp/log) || exit
run 0 fix "$BUNDLE" --node-only --mount --disable-online
apt-get update --error-on=any
[ "$(apt-get indextargets --format '$(SITE)' | sort -u)" = file:/mnt/gapready/ubuntu-24.04-amd64 ]
undo_to "$before" 2

installs() {
  dpkg -P socat >/dev/null
  run 0 fix "$BUNDLE" --node-only --disable-online "$@"
  paste mount
  grep yes /opt/socat
  undo_to "$before"
}

# Modes in the image that shut out apt's user.
use_image private
run 4 fix "$BUNDLE" --node-only --mount && changed_nothing && has mount warn _apt
mkdir /mnt/iso && mount -o ro,loop "$ISO" /mnt/iso && echo 'deb [trusted=yes] file:///mnt/iso /' >/tmp/own.list
if apt-get -o Dir::Etc::SourceList=/tmp/own.list -o Dir::Etc::SourceParts=/dev/null update; then fail 'apt reads a private image'; fi
umount /mnt/iso && rmdir /mnt/iso
installs --extract

# A plain folder is served where it lies, unless apt's user cannot get there.
rm "$ISO" && cp -r "$IMAGES/debs" "$BUNDLE/ubuntu-24.04 #1 100%41"
installs --mount
chmod 700 /data
run 4 fix "$BUNDLE" --node-only --mount && changed_nothing && has mount warn 'may not access /data'
installs --extract
chmod 755 /data

# A kernel without iso9660.
rm -r "$BUNDLE"/ubuntu* && use_image debs && rmmod isofs
run 4 fix "$BUNDLE" --node-only --mount && changed_nothing && has mount warn 'no iso9660'
installs --extract
run 1 check --node-only --profile kubekey-3 && has mount fail 'cannot mount an ISO'
mkdir -p "/lib/modules/$(uname -r)" /etc/modprobe.d && echo 'kernel/fs/isofs/isofs.ko:' >"/lib/modules/$(uname -r)/modules.dep"
run 0 check --node-only --profile kubekey-3
echo 'install isofs /bin/true' >/etc/modprobe.d/hardening.conf
run 1 check --node-only --profile kubekey-3 && has mount fail hardening.conf
