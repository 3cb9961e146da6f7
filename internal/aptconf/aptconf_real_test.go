//go:build real

package aptconf

import (
	"cmp"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/rig"
)

func TestRealAptReadsTheSame(t *testing.T) {
	for _, c := range sandboxUsers {
		dir := t.TempDir()
		rig.Write(t, dir, map[string]string{"start": "Dir::Etc \"" + dir + "\";\n", "apt.conf.d/": ""})
		for name, text := range c.files {
			// apt-get cannot print its settings, and each of apt's programs has a scope of its own name.
			rig.Write(t, dir, map[string]string{name: strings.ReplaceAll(text, "::apt-get::", "::apt-config::")})
		}
		t.Setenv("APT_CONFIG", dir+"/start")
		got := strings.TrimSpace(rig.Run(t, "apt-config", "dump", "--format", "%v%n", sandboxUser))
		if cmp.Or(got, "_apt") != cmp.Or(c.want, "_apt") {
			t.Errorf("%q: apt has %q, want %q", c.files, got, c.want)
		}
	}
}
