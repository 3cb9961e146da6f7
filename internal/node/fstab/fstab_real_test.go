//go:build real

package fstab

import (
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

// findmnt returns the source and target of each line that libmount reads, and its complaints.
func findmnt(t *testing.T, data string) (mounts map[string]string, complaints string) {
	dir := t.TempDir()
	rig.Write(t, dir, map[string]string{"fstab": data})
	result := rig.Try(t, exec.Command("findmnt", "--fstab", "--tab-file", filepath.Join(dir, "fstab"), "-nro", "SOURCE,TARGET"))
	mounts = map[string]string{}
	for line := range strings.Lines(result.Stdout) {
		plain, err := strconv.Unquote(`"` + strings.Replace(strings.TrimSuffix(line, "\n"), " ", `\x00`, 1) + `"`)
		rig.Must(t, err)
		source, target, _ := strings.Cut(plain, "\x00")
		mounts[source] = target
	}
	return mounts, result.Stderr
}

func TestRealMountReadsOurLines(t *testing.T) {
	for _, name := range awkwardNames {
		for _, table := range []string{"", "/dev/a / xfs defaults 0 0\r\n", "/dev/a / xfs defaults 0 0"} {
			mounts, complaints := findmnt(t, string(Add([]byte(table), "/"+name, "/mnt/"+name)))
			if mounts["/"+name] != "/mnt/"+name || len(mounts) != 1+min(len(table), 1) || complaints != "" {
				t.Errorf("%q: libmount reads %q %s", name, mounts, complaints)
			}
		}
	}
}

func TestRealMountChokesOnExactlyOurFlaws(t *testing.T) {
	for form, data := range rig.Forms("/a.iso /mnt/a iso9660 ro 0 0\n/b.iso /mnt/b iso9660 ro 0 0\n") {
		mounts, _ := findmnt(t, data)
		if _, flaw := Parse([]byte(data)); (flaw == "") != (mounts["/a.iso"] == "/mnt/a" && mounts["/b.iso"] == "/mnt/b") {
			t.Errorf("%s: flaw %q, and libmount reads %q", form, flaw, mounts)
		}
	}
	if _, complaints := findmnt(t, sample); strings.Count(complaints, "parse error") != 1 || !strings.Contains(complaints, "line 6") {
		t.Errorf("libmount must refuse line 6 alone: %s", complaints)
	}
}
