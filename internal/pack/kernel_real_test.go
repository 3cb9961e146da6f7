//go:build real

package pack

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/osdetect"
)

// inGuest runs a script in an empty folder under a real kernel, and returns the lines that it marked with "= ".
func inGuest(t *testing.T, script string) (marked []string) {
	t.Helper()
	output := rig.Kernel(t, "mkdir /srv/work; cd /srv/work\n"+script)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(output)
		}
	})
	for line := range strings.SplitSeq(output, "\n") {
		if text, found := strings.CutPrefix(line, "= "); found {
			marked = append(marked, text)
		}
	}
	return marked
}

func TestRealLoopCuresAFailedInstall(t *testing.T) {
	for _, family := range []string{"rpm", "deb"} {
		t.Run(family, func(t *testing.T) {
			scripts := os.DirFS("testdata")
			same(t, []string{
				"missing: loop-absent loop-tool",
				"pasted: pack fix",
				"verdict: ready",
				"installed: loop-absent=2 loop-lib=2 loop-other=1 loop-sibling=2 loop-tool=2",
				"the vendor's ISO is back",
			}, inGuest(t, readFile(t, scripts, "loop-"+family+".sh")+readFile(t, scripts, "loop.sh")))
		})
	}
}

func TestRealHardPlacesLeaveNothingBehind(t *testing.T) {
	dir := t.TempDir()
	for i := range 100 {
		sampleIn(t, dir, osdetect.RPM, SamplePackage{Name: fmt.Sprint("p", i), Version: "1-1", Arch: "noarch"})
	}
	same(t, []string{
		"small: 4 not enough free space []",
		"after a killed run: 0  [new.iso new.iso.sha256sum.txt]",
		"no inode for the checksum: 4 no space left on device []",
		"write fails: 4 file too large []",
		"read-only: 4 read-only file system []",
		"few open files: 0  [new.iso new.iso.sha256sum.txt]",
		"not root: 4 permission denied []",
		"no root, no program, umask 077: 0  [new.iso new.iso.sha256sum.txt]",
	}, inGuest(t, `
		cp -r `+dir+` in; cp "$(command -v gapready)" .; chmod -R a+rX .; mkdir out /srv/tmp; chmod 1777 /srv/tmp
		# try WHAT MOUNT_OPTIONS CAUSE [WRAPPER...]
		try() {
			mount -t tmpfs -o "$2" tmpfs out
			TMPDIR=/srv/tmp "${@:4}" ./gapready pack -o out/new.iso in 2>errors && status=0 || status=$?
			echo "= $1: $status $(grep -o "$3" errors) [$(find out /srv/tmp -mindepth 1 -printf '%f\n' | sort | xargs)]"
			umount out
		}
		nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups)
		try small size=300k 'not enough free space'
		killed() { head -c 1800k /dev/zero > `+rootfs.TempName("out/new.iso")+`; "$@"; }
		try 'after a killed run' size=2m 'not enough free space' killed
		try 'no inode for the checksum' nr_inodes=2 'no space left on device'
		try 'write fails' rw 'file too large' prlimit --fsize=200000
		try read-only ro 'read-only file system'
		try 'few open files' rw . "${nobody[@]}" prlimit --nofile=50
		try 'not root' mode=755 'permission denied' "${nobody[@]}"
		umask 077
		try 'no root, no program, umask 077' rw . "${nobody[@]}" env PATH=`))
}
