# KubeKey 3 is interrupted after it has mounted its image and moved the sources, as its own commands do.
be_ubuntu
echo 'deb http://archive.ubuntu.com/ubuntu noble main' >/etc/apt/sources.list
original=$(md5sum </etc/apt/sources.list)
mkdir -p /tmp/kubekey/iso && cp "$IMAGES/debs.iso" /tmp/kubekey/ubuntu.iso
mount -t iso9660 -o loop /tmp/kubekey/ubuntu.iso /tmp/kubekey/iso
mv /etc/apt/sources.list{,.kubekey.bak} && mv /etc/apt/sources.list.d{,.kubekey.bak} && mkdir /etc/apt/sources.list.d
echo 'deb [trusted=yes]  file:///tmp/kubekey/iso   /' >/etc/apt/sources.list.d/kubekey.list
before=$(state)

run 1 check --node-only
has leftovers fail 'mounted on /tmp/kubekey/iso' && has leftovers fail '/etc/apt/sources.list is missing'

cp /usr/bin/sleep /data/kk
/data/kk 100 &
until grep -qx kk /proc/$!/comm; do sleep 0.1; done
run 4 fix --node-only --clean && changed_nothing && has leftovers fail "running: kk (pid $!)"
kill $! && { wait $! || true; }

(cd /tmp/kubekey/iso && exec sleep 100) &
until grep -qx sleep /proc/$!/comm; do sleep 0.1; done
run 4 fix --node-only --clean && has leftovers fail "held by sleep (pid $!)"
[ "$(mounted /tmp/kubekey)" = 1 ]
kill $! && { wait $! || true; }
undo_to "$before"

# Every repair at once, in one run that one undo takes back.
use_image debs
run 0 fix "$BUNDLE" --clean --mount --disable-online --package socat
[ "$(mounted /tmp/kubekey)" = 0 ]
grep -x '# deb http://archive.ubuntu.com/ubuntu noble main' /etc/apt/sources.list
apt-get update --error-on=any 2>&1 | tee /tmp/log
(! grep '^[NWE]:' /tmp/log)
undo_to "$before"

run 0 fix --node-only --clean
[ "$(md5sum </etc/apt/sources.list)" = "$original" ]
[ -z "$(ls /etc/apt/sources.list.d)" ]
rm -r /tmp/kubekey # the first thing that a rerun does

# KubeSphere 2 stacks its mounts, and keeps them in fstab.
mkdir -p /kubeinstaller/apt_repo/iso
echo "$IMAGES/debs.iso /kubeinstaller/apt_repo/iso iso9660 loop 0 0" >>/etc/fstab
mount -a && mount -o ro,loop "$IMAGES/rpms.iso" /kubeinstaller/apt_repo/iso
before=$(state)
run 1 check --node-only --profile kubesphere-2 && has leftovers fail 'line 2 mounts'
run 0 check --node-only --profile kubekey-3 && has leftovers warn /kubeinstaller
run 0 fix --node-only --profile kubesphere-2 --clean
mount -a
[ "$(mounted /kubeinstaller)" = 0 ]
undo_to "$before"

mkdir /kubeinstaller/scratch && mount -t tmpfs tmpfs /kubeinstaller/scratch
run 4 fix --node-only --clean && has leftovers fail 'umount /kubeinstaller/scratch'
