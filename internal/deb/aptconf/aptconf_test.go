package aptconf

import (
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/base/optional"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/dev/rig"
)

const sandboxUser = "apt::sandbox::user"

// sandboxUsers are files under /etc/apt, and the value that they give. The test against real apt reads them too.
var sandboxUsers = []struct {
	files map[string]string
	want  string
}{
	{map[string]string{"apt.conf": "apt::sandbox::USER \"a\"; // why\n"}, "a"},
	{map[string]string{"apt.conf": "APT\n{\n List { \"x\"; \"y\"; };\n Sandbox { User a; };\n};\n"}, "a"},
	{map[string]string{"apt.conf": "/*\nAPT::Sandbox::User \"a\";\n*/\n# APT::Sandbox::User \"b\";\nOther { User \"c\"; };\n"}, ""},
	{map[string]string{"apt.conf": "Proxy \"http://h/#x\"; APT::Sandbox::User \"a\";\n"}, "a"},
	{map[string]string{"apt.conf": "APT::Sandbox::User \"a\";\n#clear APT::Sandbox;\n"}, ""},
	{map[string]string{"apt.conf": "APT::Sandbox::User \"a\";\n#clear APT::Sand;\n"}, "a"},
	{map[string]string{"apt.conf": "Binary::apt-get::APT::Sandbox::User \"a\";\nAPT::Sandbox::User \"b\";\n"}, "a"},
	{map[string]string{"apt.conf": "APT::Sandbox::User \"a\";\n", "apt.conf.d/99": "APT::Sandbox::User \"b\";\n"}, "a"},
	{map[string]string{"apt.conf.d/1": "APT::Sandbox::User \"a\";\n", "apt.conf.d/2.conf": "APT::Sandbox::User \"b\";\n"}, "b"},
	{map[string]string{"apt.conf/": "", "apt.conf.d/1": "-> .", "apt.conf.d/2": "-> /dev/null"}, ""},
	{map[string]string{"apt.conf.d/1.bak": "APT::Sandbox::User \"a\";\n", "apt.conf.d/2~": "APT::Sandbox::User \"b\";\n", "apt.conf.d/3 x": "APT::Sandbox::User \"c\";\n"}, ""},
}

func TestRead(t *testing.T) {
	for _, c := range sandboxUsers {
		dir := t.TempDir()
		rig.Write(t, dir+"/etc/apt", c.files)
		if conf, err := Read(rootfs.Root(dir)); err != nil || conf.Settings[sandboxUser].Value != c.want {
			t.Errorf("%q: got %q, %v; want %q", c.files, conf.Settings[sandboxUser].Value, err, c.want)
		}
	}
}

func TestAnUnreadableFileHidesNoOther(t *testing.T) {
	dir := t.TempDir()
	rig.Write(t, dir+"/etc/apt", map[string]string{"apt.conf.d/1": "-> 1", "apt.conf": "\n\nAPT::Sandbox::User \"a\";\n"})
	conf, err := Read(rootfs.Root(dir))
	if err == nil || !strings.Contains(err.Error(), "apt.conf.d/1") || conf.Settings[sandboxUser] != (Setting{"a", mainFile, 3}) {
		t.Errorf("got %v, %v", conf, err)
	}
}

func TestWhereAptStops(t *testing.T) {
	for text, line := range map[string]int{
		"A \"1\";\nB \"2\"\n":             2,
		"\nA \"1\"\nB \"2\";\n":           2,
		"A \"1;\n":                        1,
		"A \"1\"; \r B\nC;\n":             1,
		"A = \"1\";\n":                    1,
		"#clearly a comment\n":            1,
		"A {\n#clear B;\n};\n":            2,
		"\n#include \"/absent\";\n":       2,
		"#include \"/etc/apt/apt.conf\";": 1,
		"A \"1\" \"2\"; B { C 1 }; D {\n": 0,
	} {
		dir := t.TempDir()
		rig.Write(t, dir, map[string]string{mainFile: text})
		conf, err := Read(rootfs.Root(dir))
		if got := conf.Malformed; err != nil || (got == nil) != (line == 0) || got != nil && got.Line != line {
			t.Errorf("%q: got %v, %v; want line %d", text, got, err, line)
		}
	}
}

func TestIncludeIsFollowed(t *testing.T) {
	for _, included := range []string{"/srv/more", "/srv/"} {
		dir := t.TempDir()
		rig.Write(t, dir, map[string]string{mainFile: "#include \"" + included + "\";\n", "srv/more": "APT::Sandbox::User \"a\";\n"})
		if conf, err := Read(rootfs.Root(dir)); err != nil || conf.Settings[sandboxUser] != (Setting{"a", "/srv/more", 1}) {
			t.Errorf("%s: got %v, %v", included, conf, err)
		}
	}
}

func TestDirectivesAreLimited(t *testing.T) {
	dir := t.TempDir()
	rig.Write(t, dir, map[string]string{mainFile: strings.Repeat("#clear A;\n", maxSteps)})
	if _, err := Read(rootfs.Root(dir)); err == nil || !strings.Contains(err.Error(), "more than 1000") {
		t.Errorf("got %v", err)
	}
}

func FuzzAdd(f *testing.F) {
	for _, c := range sandboxUsers {
		f.Add(c.files["apt.conf"])
	}
	f.Fuzz(func(t *testing.T, text string) {
		r := reader{files: optional.KeepFirst(rootfs.Root(t.TempDir()), new(error)), Conf: Conf{Settings: map[string]Setting{}}}
		r.add("f", text, 0)
		for name, setting := range r.Settings {
			if setting.Line < 1 || setting.Line > strings.Count(text, "\n")+1 {
				t.Errorf("%q is on line %d", name, setting.Line)
			}
		}
	})
}
