# What can happen to a mount after fix has made it.
be_centos && use_image rpms
at=/mnt/gapready/centos-7.9-amd64
repairs() {
  run 1 check "$BUNDLE"
  has mount fail "$1"
  run 0 fix "$BUNDLE" --mount
  [ "$(mounted /mnt/gapready)" = 1 ]
  [ "$(grep -c '^/.*iso9660' /etc/fstab)" = 1 ]
  cmp "$IMAGES/$2/repodata/repomd.xml" $at/repodata/repomd.xml
}
run 0 fix "$BUNDLE" --mount

mount -o ro,loop "$IMAGES/fewer.iso" $at
repairs '2 mounts are stacked' rpms
umount $at && mount -o ro,loop "$IMAGES/fewer.iso" $at
repairs 'the ISO for this node is' rpms
use_image fewer
repairs 'deleted or replaced' fewer
cat "$IMAGES/rpms.iso" >"$ISO"
repairs 'no longer matches' rpms

# A busy mount is refused, with its holder.
use_image fewer
(cd $at && exec sleep 100) &
until [ "$(readlink /proc/$!/cwd)" = $at ] && grep -q sleep /proc/$!/comm; do sleep 0.1; done
run 4 fix "$BUNDLE" --mount
grep "sleep (pid $!)" /tmp/stderr
kill $! && { wait $! || true; }

mv "$ISO" "$BUNDLE/centos-7.8-amd64.iso" && at=/mnt/gapready/centos-7.8-amd64
repairs 'does not exist' fewer

run 0 fix "$BUNDLE" --extract
[ "$(mounted /mnt/gapready)" = 0 ]
[ "$(grep -c '^/.*iso9660' /etc/fstab)" = 0 ]
diff -r "$IMAGES/fewer" $at.files

# Someone else's mounts are reported and left alone.
mkdir /media/dvd && cp "$IMAGES/rpms.iso" /data/dvd.iso
echo '/data/dvd.iso /media/dvd iso9660 ro,loop 0 0' >>/etc/fstab
printf '[dvd]\nbaseurl=file:///media/dvd\n' >/etc/yum.repos.d/dvd.repo
run 1 check "$BUNDLE" && has mount fail 'mount /media/dvd'
paste mount
run 0 check "$BUNDLE"
rm /data/dvd.iso
run 1 fix "$BUNDLE" --extract && changed_nothing
has mount fail 'deleted or replaced' && has mount fail 'emergency mode'
