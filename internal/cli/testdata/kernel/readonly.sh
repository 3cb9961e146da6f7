# A bundle in which no link can be made.
be_centos
mkdir "$BUNDLE/Repos" && ISO=$BUNDLE/Repos/centos-7.7-amd64.iso && use_image rpms
printf '%s\n' 'schema: 1' 'name: own' 'images: {folder: Repos, rules: [{path: "centos-{release}-amd64.iso"}]}' >/tmp/own.yaml

copying_cures() {
  run 4 fix "$1" --profile /tmp/own.yaml && changed_nothing
  run 1 check "$1" --profile /tmp/own.yaml --strict=false && changed_nothing && has image.name fail "$2"
  paste image.name
  test -L /var/tmp/gapready-*/Repos/centos-7.9-amd64.iso
  rm -r /var/tmp/gapready-*
}

mkdir /mnt/stick /mnt/share
mount --bind "$BUNDLE" /mnt/share && mount -o remount,bind,ro /mnt/share
copying_cures /mnt/share read-only

for module in fs/fat/fat fs/fat/vfat fs/nls/nls_cp437 fs/nls/nls_iso8859-1 fs/nls/nls_ascii fs/nls/nls_utf8; do
  busybox insmod /usr/lib/uml/modules/*/kernel/$module.ko || true # some are built in
done
truncate -s 64M /tmp/stick && busybox mkdosfs /tmp/stick && mount -o loop /tmp/stick /mnt/stick && cp -r "$BUNDLE/Repos" /mnt/stick
copying_cures /mnt/stick FAT
