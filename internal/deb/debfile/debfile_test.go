package debfile

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
)

const minimal = "Package: a\nVersion: 1\nArchitecture: all\n"

// packageOf makes a package with a gzipped control file of this text, and a member that dpkg skips.
func packageOf(t testing.TB, control string) []byte {
	t.Helper()
	file := appendMember(appendMember([]byte(archiveMagic), "debian-binary/", []byte("2.0\n")), "_odd", []byte("x"))
	for _, name := range []string{"control.tar.gz", "data.tar.gz"} {
		archive, err := tarOf(map[string]string{"./control": control})
		rig.Must(t, err)
		var zipped bytes.Buffer
		zipper := gzip.NewWriter(&zipped)
		_, err = zipper.Write(archive)
		rig.Must(t, err)
		rig.Must(t, zipper.Close())
		file = appendMember(file, name, zipped.Bytes())
	}
	return file
}

func readBytes(data []byte, deep bool) (Control, error) {
	return Read(bytes.NewReader(data), int64(len(data)), deep)
}

func TestControlIsTidied(t *testing.T) {
	control, err := readBytes(packageOf(t, "\npackage:a \r\nVersion:\t1\r\nArchitecture: all\nEmpty:\nList:\n one\nDescription: x\n y\n .\n\n\n"), true)
	rig.Must(t, err)
	if diff := cmp.Diff("package: a\nVersion: 1\nArchitecture: all\nList:\n one\nDescription: x\n y\n .\n", control.String()); diff != "" {
		t.Error(diff)
	}
}

func TestControlCannotSpeakForAnotherPackage(t *testing.T) {
	for text, want := range map[string]string{
		minimal + "\nPackage: bash\n":              "blank line",
		minimal + "Description: x\n \t\nMore: y\n": "blank line",
		minimal + "package: bash\n":                "twice",
		minimal + "Description: x\r\rPackage: b\n": "not text",
		minimal + "no colon\n":                     "not a field",
		"Package: a\n b\nVersion: 1\n":             "no valid Package",
		"":                                         "no valid Package",
		strings.Repeat("#", maxControlFile+1):      "the limit is 4 MiB",
	} {
		if _, err := readBytes(packageOf(t, text), false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v", text, err)
		}
	}
}

func TestEveryCutAndAZeroedEndAreRefused(t *testing.T) {
	data := bytes.TrimSuffix(packageOf(t, minimal), []byte("\n"))
	for at := range data {
		if _, err := readBytes(data[:at], false); err == nil {
			t.Fatalf("a cut at %d was taken", at)
		}
	}
	clear(data[len(data)-8:])
	if _, err := readBytes(data, true); err == nil || !strings.Contains(err.Error(), "data.tar.gz is damaged") {
		t.Errorf("got %v", err)
	}
}

func TestRareCompressionIsNotCalledDamage(t *testing.T) {
	data, _, _ := bytes.Cut(packageOf(t, minimal), []byte("data.tar.gz"))
	data = appendMember(data, "data.tar.lzma", []byte("\x5d\x00\x00\x80\x00"))
	if _, err := readBytes(data, true); err == nil || !strings.Contains(err.Error(), "cannot check") {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	control, err := parseControl(minimal + "Description: x\n y\n")
	rig.Must(f, err)
	plain, err := Build(control)
	rig.Must(f, err)
	f.Add(plain)
	f.Add(packageOf(f, minimal))
	f.Fuzz(func(t *testing.T, data []byte) {
		control, err := readBytes(data, true)
		if err != nil {
			return
		}
		if again, err := parseControl(control.String()); err != nil || again.Get("Package") != control.Get("Package") {
			t.Fatalf("%q is not one stanza: %v", control, err)
		}
	})
}
