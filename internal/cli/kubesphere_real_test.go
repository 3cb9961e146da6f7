//go:build real

package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

// The machines of the task page run here under a kernel that really has iso9660, so nothing about it is made up.
func TestRealKubeSphere2FromNotReadyToReadyAndBack(t *testing.T) {
	n := newNetwork(t)
	n.guest = new(strings.Builder)
	fmt.Fprintln(n.guest, "mount -o remount,size=200G /old/mnt") // the guest's disk must have room for a cluster
	withKubeSphere2(n)
	fmt.Fprintf(n.guest, `
controller() { ssh -F none -o BatchMode=yes -o UserKnownHostsFile=%[1]s/known_hosts -i %[1]s/id_rsa root@%[2]s "cd /data/kubesphere-all-offline-v2.1.1 && $*"; }
ends() { local status=0; controller "${@:3}" >/tmp/said 2>&1 || status=$?; cat /tmp/said; [ $status = $1 ]; grep -Eq "$2" /tmp/said; }
mounts() { controller 'mount -o ro,loop Repos/centos-7.8-amd64.iso /mnt && test -f /mnt/repodata/repomd.xml && umount /mnt'; }
controller '! test -x /usr/bin/ansible-playbook && mkdir /mnt'
listing() { controller "find . -printf '%%p %%y %%s %%m %%l\n' | grep -v ' d ' | sort"; }
before=$(listing)
if mounts; then exit 1; fi

ends 1 '^Not ready' gapready check --accept-new-hosts
grep -q '^ *gapready fix$' /tmp/said
ends 0 '^Ready\. ' gapready fix
grep -q 'scripts && ./install.sh$' /tmp/said
mounts
ends 0 '^Undone' gapready undo
ends 1 '^Not ready' gapready check
[ "$before" = "$(listing)" ]
`, n.keys, controllerAddress)
	if log := rig.Kernel(t, n.guest.String()); strings.Contains(log, nodePassword) {
		t.Errorf("the password was printed:\n%s", log)
	}
}

// With the bundle's own inventory the nodes are read, but a repair changes them only if -i is typed.
func TestRealRepairsReachOtherNodesOnlyWithI(t *testing.T) {
	n := newNetwork(t)
	withKubeSphere2(n)
	const (
		bundle   = "cd /data/kubesphere-all-offline-v2.1.1"
		leftover = "mkdir -p /kubeinstaller && echo '/data/a.iso /kubeinstaller/iso iso9660 loop,nofail 0 0' >/etc/fstab"
	)
	isLeft := func(address string) bool {
		return rig.Try(t, n.ssh(address, "grep -q '^/data/a.iso' /etc/fstab")).Exit == 0
	}
	rig.Output(t, n.ssh(controllerAddress, leftover))
	rig.Output(t, n.ssh("10.0.0.11", leftover))

	result := n.enter(bundle, "gapready fix --clean --accept-new-hosts")
	const printed = "gapready fix --clean -i conf/hosts.ini"
	if result.Exit != 1 || isLeft(controllerAddress) || !isLeft("10.0.0.11") || !strings.Contains(result.Stdout, printed) {
		t.Fatalf("exit code %d:\n%s", result.Exit, result.Stdout)
	}
	if result = n.enter(bundle, printed); result.Exit != 0 || isLeft("10.0.0.11") {
		t.Fatalf("exit code %d:\n%s", result.Exit, result.Stdout)
	}

	// The controller's kernel counts however the nodes are named, and a worker's does not.
	rig.Output(t, n.ssh("10.0.0.11", "rm /dev/loop-control"))
	n.enter(bundle, "gapready facts . -o /tmp/site.json")
	if result = n.enter(bundle, "gapready check --facts /tmp/site.json"); result.Exit != 0 {
		t.Errorf("exit code %d:\n%s", result.Exit, result.Stdout)
	}
	n.enter(bundle, "rm /dev/loop-control && gapready facts . -o /tmp/site.json")
	for _, flags := range []string{"", "--facts /tmp/site.json", "--facts /tmp/site.json --controller"} {
		if result = n.enter(bundle, "gapready check "+flags); result.Exit != 1 || !strings.Contains(result.Stdout, "cannot mount an ISO") {
			t.Errorf("check %s: exit code %d:\n%s", flags, result.Exit, result.Stdout)
		}
	}
	n.enter(bundle, "touch /dev/loop-control")

	// Without netaddr anywhere, the installer stops at the ipaddr filter.
	n.enter(bundle, "mkdir /tmp/pip && touch /tmp/pip/ansible-2.7.6.tar.gz && genisoimage -quiet -r -o Repos/pip27.iso /tmp/pip")
	if result = n.enter(bundle, "gapready check"); result.Exit != 1 || !strings.Contains(result.Stdout, "netaddr") {
		t.Errorf("exit code %d:\n%s", result.Exit, result.Stdout)
	}
}
