package indexkey

import (
	"os"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

func TestTheKeyIsKeptAndPrivate(t *testing.T) {
	file := t.TempDir() + "/state/key.asc"
	first, err := Load(file)
	rig.Must(t, err)
	second, err := Load(file)
	rig.Must(t, err)
	info, err := os.Stat(file)
	rig.Must(t, err)
	if first.Fingerprint() != second.Fingerprint() || info.Mode().Perm() != 0o600 {
		t.Errorf("got %s, then %s, with mode %s", first.Fingerprint(), second.Fingerprint(), info.Mode())
	}

	public, err := first.Armored()
	rig.Must(t, err)
	for _, content := range []string{"", "damaged", string(public)} {
		rig.Must(t, os.WriteFile(file, []byte(content), 0o600))
		if _, err := Load(file); err == nil {
			t.Errorf("%q was taken for a private key, or replaced", content)
		}
	}
}
