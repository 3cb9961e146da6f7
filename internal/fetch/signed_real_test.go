//go:build real

package fetch

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

func TestRealPackageSignaturesVouchForAnUnsignedIndex(t *testing.T) {
	home := t.TempDir()
	shell := func(t *testing.T, dir, script string) {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GNUPGHOME="+home)
		rig.Output(t, cmd)
	}
	defer shell(t, home, "gpgconf --kill gpg-agent")
	shell(t, home, `for name in vendor other; do gpg --batch --passphrase '' --quick-gen-key $name@example.org rsa2048 sign; gpg -a --export $name@ >$name.asc; done`)
	for name, sign := range map[string]string{"the header": "--addsign", "header and payload": "--addsign --rpmv3"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, rocky)
			source := func(key string) string {
				return w.file("a.repo", "[a]\nbaseurl="+w.plain+"\ngpgcheck=1\ngpgkey=file://"+filepath.Join(home, key)+"\n")
			}
			w.fails("it is not signed", source("vendor.asc"))
			shell(t, w.repository, "rpmsign --define '_gpg_name vendor@' --define '__gpg /usr/bin/gpg' "+sign+" *.rpm; createrepo_c .")
			w.fails("is not signed by a trusted key", source("other.asc"))
			w.succeeds(source("vendor.asc"))
		})
	}
}
