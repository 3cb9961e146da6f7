# Kubespray on CentOS 7 with its stock sources.
be_centos && use_image rpms && mkdir "$BUNDLE/roles" && touch "$BUNDLE/cluster.yml"
cat >/etc/yum.repos.d/CentOS-Base.repo <<'END'
[base]
name=CentOS-$releasever - Base
mirrorlist=http://mirrorlist.centos.org/?release=$releasever&arch=$basearch&repo=os&infra=$infra
gpgcheck=1
END
before=$(state) at=/mnt/gapready/centos-7.9-amd64

run 1 check "$BUNDLE" --node-only
has repo.sources fail mirrorlist.centos.org && has mount fail 'fix --mount'
run 1 fix "$BUNDLE" --node-only --mount --disable-online --dry-run
undo_to "$before" 0

# The printed command works while the dead source is still enabled.
run 1 fix "$BUNDLE" --node-only --mount
has mount pass 'Signature checking is off: bash-completion-1-1.el7.noarch.rpm is not signed'
paste mount
grep yes /opt/socat && rpm -q libsocat conntrack && (! rpm -q extra) || exit
run 0 fix "$BUNDLE" --node-only --mount --disable-online
dnf makecache
[ "$(dnf -q repolist | tail -n +2 | cut -d ' ' -f 1)" = gapready ]
run 0 fix "$BUNDLE" --node-only --mount --disable-online && changed_nothing
findmnt -n -o OPTIONS $at | grep ^ro,
grep nofail /etc/fstab

# The fstab line is one that mount reads, and does not stack.
mount -a
[ "$(mounted $at)" = 1 ]
umount $at && mount -a
run 0 check "$BUNDLE" --node-only

umount $at
run 1 check "$BUNDLE" --node-only && has mount fail 'is empty: '
run 1 check --node-only && has mount fail 'is empty: '
run 0 fix "$BUNDLE" --node-only --mount
[ "$(mounted $at)" = 1 ] && [ "$(grep -c iso9660 /etc/fstab)" = 1 ] || exit
undo_to "$before" 3
