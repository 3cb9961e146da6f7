package pgp

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

func fixture(t testing.TB, name string) string {
	data, err := os.ReadFile("testdata/" + name)
	rig.Must(t, err)
	return string(data)
}

func TestKeysAreAsGpgListsThem(t *testing.T) {
	armored := fixture(t, "keys.asc")
	for form, data := range map[string]string{
		"binary": fixture(t, "keys.gpg"), "armored": armored, "crlf": rig.Forms(armored)["crlf"], "with a preface": "pub 2048R\n\n" + armored,
	} {
		var got string
		for _, key := range Keys([]byte(data)) {
			got += fmt.Sprintf("%016X %d\n", key.ID, max(key.Expires.Unix(), 0))
		}
		if want := fixture(t, "expected.txt"); got != want {
			t.Errorf("%s:\n%swant\n%s", form, got, want)
		}
	}
}

func TestSigners(t *testing.T) {
	listing := strings.Fields(fixture(t, "expected.txt"))
	for _, name := range []string{"InRelease", "Release.gpg"} {
		if got := fmt.Sprintf("%016X", Signers([]byte(fixture(t, name)))); got != "["+listing[len(listing)-2]+"]" {
			t.Errorf("%s is signed by %s", name, got)
		}
	}
	// CentOS 7 signs its packages in version 3, which gpg no longer writes.
	old := "\x89\x00\x13\x03\x05\x00timeKEY-ID-8\x01\x08ab"
	if got := Signers([]byte(old)); !slices.Equal(got, []ID{0x4b45592d49442d38}) {
		t.Errorf("the version 3 signature is by %016X", got)
	}
}

func FuzzPackets(f *testing.F) {
	for _, name := range []string{"keys.gpg", "keys.asc", "InRelease", "Release.gpg"} {
		f.Add([]byte(fixture(f, name)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		const shortestPacket = 8
		if found := len(Keys(data)) + len(Signers(data)); found > len(data)/shortestPacket {
			t.Errorf("%d keys and signers in %d bytes", found, len(data))
		}
	})
}
