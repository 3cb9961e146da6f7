//go:build real

package pack

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

func readData(name, data string) (*member, error) {
	return readMember(input{base: name, size: int64(len(data)), open: openBytes([]byte(data))}, bufio.NewReader(nil))
}

// takenFlips writes to a new folder each copy of a package, with one bit changed at one of the places, that pack would take.
func takenFlips(t *testing.T, data, extension string, places, bits []int) (dir string, names []string) {
	dir = t.TempDir()
	for _, at := range places {
		for _, bit := range bits {
			changed := []byte(data)
			changed[at] ^= 1 << bit
			name := fmt.Sprintf("%d-%d%s", at, bit, extension)
			if _, err := readData(name, string(changed)); err == nil {
				rig.Write(t, dir, map[string]string{name: string(changed)})
				names = append(names, name)
			}
		}
	}
	return dir, names
}

func span(from, to int) (places []int) {
	for at := from; at < to; at++ {
		places = append(places, at)
	}
	return places
}

func TestRealRpmTakesEveryDamagedSignatureHeaderThatWeTake(t *testing.T) {
	built := t.TempDir()
	rpmbuild(t, built, "Name: a\nVersion: 1\nRelease: 1\nLicense: MIT\nSummary: x\nBuildArch: noarch\n%description\n%files\n", "__gpg_reserved_space 32")
	data := readFile(t, os.DirFS(built), "a-1-1.noarch.rpm")
	whole, err := readData("a.rpm", data)
	rig.Must(t, err)
	dir, names := takenFlips(t, data, ".rpm", span(0, int(whole.rpm.HeaderStart)), span(0, 8))
	if len(names) == 0 {
		t.Fatal("not even a change to the unused name in the lead was taken")
	}
	// -K checks every digest, and -q reads the package as an install does.
	for _, mode := range []string{"-K", "-qp"} {
		rpm := exec.Command("rpm", append([]string{"--dbpath", t.TempDir(), mode}, names...)...)
		rpm.Dir = dir
		if result := rig.Try(t, rpm); result.Exit != 0 {
			t.Errorf("rpm %s refuses some:\n%s", mode, result.Stderr)
		}
	}
}

func TestRealDpkgTakesEveryDamagedMemberHeaderThatWeTake(t *testing.T) {
	work := t.TempDir()
	rig.Write(t, work, map[string]string{"a/DEBIAN/control": "Package: a\nVersion: 1\nArchitecture: all\nMaintainer: x\nDescription: x\n"})
	rig.Run(t, "dpkg-deb", "-Zxz", "-b", filepath.Join(work, "a"), filepath.Join(work, "a.deb"))
	data := readFile(t, os.DirFS(work), "a.deb")
	const header = 60
	dataAt := strings.Index(data, "data.tar")
	dir, names := takenFlips(t, data, ".deb", append(span(0, strings.Index(data, "control.tar")+header), span(dataAt, dataAt+header)...), []int{0, 4})
	script := exec.Command("sh", append([]string{"-c", `for f; do dpkg-deb --ctrl-tarfile $f && dpkg-deb --fsys-tarfile $f || exit; done >/dev/null`, "sh"}, names...)...)
	script.Dir = dir
	if result := rig.Try(t, script); result.Exit != 0 || len(names) == 0 {
		t.Errorf("of %d that we take: %s", len(names), result.Stderr)
	}
}
