package fstab

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/dev/rig"
)

const sample = `# /etc/fstab
UUID=0a3407de /	xfs defaults 0 0
/dev/mapper/swap swap swap defaults 0 0
/data/my\040image.ISO /mnt/镜像/ auto loop
//nas/x.iso /mnt/nas cifs password=SECRET,nofail 0 0
/data/my image.iso /mnt/b iso9660 ro,loop 0 0
/dev/sr0 /media/cdrom udf,iso9660 user,noauto 0 0
 /data/dvd /mnt/dvd iso9660 ro,loop,nofail 0 0 # the DVD
`

func TestEveryFormGivesTheSameEntries(t *testing.T) {
	want := []Entry{
		{Line: 2, Target: "/", Required: true},
		{Line: 4, Target: "/mnt/镜像", Image: "/data/my image.ISO", Required: true},
		{Line: 5, Target: "/mnt/nas"},
		{Line: 6, Broken: true},
		{Line: 7, Target: "/media/cdrom"},
		{Line: 8, Target: "/mnt/dvd", Image: "/data/dvd"},
	}
	flaws := map[string]textfile.Flaw{"cr": textfile.FlawCR, "utf-16": textfile.FlawUTF16, "bom": textfile.FlawBOM}
	for form, data := range rig.Forms(sample) {
		entries, flaw := Parse([]byte(data))
		if diff := cmp.Diff(want, entries); diff != "" || flaw != flaws[form] {
			t.Errorf("%s: flaw %q\n%s", form, flaw, diff)
		}
	}
}

func TestEditsKeepEveryOtherByte(t *testing.T) {
	want := rig.Forms(strings.Replace(sample, `/data/my\040`, `# /data/my\040`, 1) + `/a\040b.iso /mnt/盘 iso9660 ro,loop,nosuid,nodev,nofail 0 0` + "\n")
	for form, as := range map[string]string{"plain": "plain", "crlf": "crlf", "bom": "bom", "no final newline": "plain"} {
		got := Add(Disable([]byte(rig.Forms(sample)[form]), []Entry{{Line: 4}}), "/a b.iso", "/mnt/盘")
		if diff := cmp.Diff(want[as], string(got)); diff != "" {
			t.Errorf("%s: %s", form, diff)
		}
	}
}

var awkwardNames = []string{"plain", "my image", "镜像", "a\n/dev/sda / ext4", `a\040b`, "\t#\r\xff\u00a0\x1b[2J"}

func FuzzEdits(f *testing.F) {
	for _, data := range rig.Forms(sample) {
		for _, name := range awkwardNames {
			f.Add([]byte(data), name)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, name string) {
		before, flaw := Parse(data)
		// Under four bytes, the form of a file cannot be told yet.
		if !flaw.Editable() || len(data) < 4 && len(data) > 0 {
			return
		}
		image, target := "/data/"+name+".iso", path.Clean("/mnt/"+name)
		added := Add(data, image, target)
		after, _ := Parse(added)
		lines, _ := textfile.Lines(data)
		if want := slices.Concat(before, []Entry{{Line: len(lines) + 1, Target: target, Image: image}}); !bytes.HasPrefix(added, data) || !slices.Equal(after, want) {
			t.Fatalf("after Add: %+v, want %+v", after, want)
		}
		if left, flaw := Parse(Disable(added, after)); len(left) > 0 && flaw.Editable() {
			t.Errorf("after Disable: %+v", left)
		}
	})
}
