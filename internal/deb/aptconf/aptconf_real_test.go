//go:build real

package aptconf

import (
	"cmp"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/dev/rig"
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

func TestRealAptStopsAtTheSameDamage(t *testing.T) {
	dir := t.TempDir()
	rig.Write(t, dir, map[string]string{"start": "Dir::Etc \"" + dir + "/etc/apt\";\n", "etc/apt/apt.conf.d/": ""})
	t.Setenv("APT_CONFIG", dir+"/start")
	stops := func(text string) bool {
		rig.Write(t, dir, map[string]string{mainFile: text})
		conf, err := Read(rootfs.Root(dir))
		rig.Must(t, err)
		apt := rig.Try(t, exec.Command("apt-config", "dump", "--format", "%v", sandboxUser))
		if (apt.Exit != 0) != (conf.Malformed != nil) {
			t.Errorf("%q: got %v; apt said %q", text, conf.Malformed, apt.Stderr)
		} else if got := conf.Settings[sandboxUser].Value; apt.Exit == 0 && (got == "a") != (apt.Stdout == "a") {
			t.Errorf("%q: got %q; apt has %q", text, got, apt.Stdout)
		}
		return apt.Exit != 0
	}
	const whole = "// one\nProxy \"http://h/#x\"; # two\n/* three\n */ APT\n{\n List { \"x\"; \"y\"; };\n Sandbox::User \"a\";\n};\n#clear Other;\n"
	for _, text := range []string{whole, "APT::Sandbox::User \"a\";\n", "#include \"" + dir + "/absent\";\n"} {
		for _, form := range rig.Forms(text) {
			stops(form)
		}
	}
	const cases = 1000
	random, stopped := rand.New(rand.NewPCG(1, 1)), 0
	typos := []string{"", "", "", ";", "\"", "'", "{", "}", "[", " ", "\n", "\r", "#", "//", "/*", "*/", "=", "\u201d", "\uff1b"}
	for range cases {
		text := whole
		for range 1 + random.IntN(3) {
			at := random.IntN(len(text))
			text = text[:at] + typos[random.IntN(len(typos))] + text[at+random.IntN(2):]
		}
		if stops(text) {
			stopped++
		}
	}
	if t.Logf("apt stopped at %d of %d", stopped, cases); stopped == 0 || stopped == cases {
		t.Error("the cases are all of one kind")
	}
}
