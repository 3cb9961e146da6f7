package aptconf

import (
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/rig"
	"github.com/gapready/gapready/internal/rootfs"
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
	{map[string]string{"apt.conf.d/1.bak": "APT::Sandbox::User \"a\";\n", "apt.conf.d/2~": "APT::Sandbox::User \"b\";\n", "apt.conf.d/3 x": "APT::Sandbox::User \"c\";\n"}, ""},
}

func TestRead(t *testing.T) {
	for _, c := range sandboxUsers {
		dir := t.TempDir()
		rig.Write(t, dir+"/etc/apt", c.files)
		if conf, err := Read(rootfs.Root(dir)); err != nil || conf[sandboxUser].Value != c.want {
			t.Errorf("%q: got %q, %v; want %q", c.files, conf[sandboxUser].Value, err, c.want)
		}
	}
}

func TestAnUnreadableFileHidesNoOther(t *testing.T) {
	dir := t.TempDir()
	rig.Write(t, dir+"/etc/apt", map[string]string{"apt.conf.d/1": "-> 1", "apt.conf": "\n\nAPT::Sandbox::User \"a\";\n"})
	conf, err := Read(rootfs.Root(dir))
	if err == nil || !strings.Contains(err.Error(), "apt.conf.d/1") || conf[sandboxUser] != (Setting{"a", mainFile, 3}) {
		t.Errorf("got %v, %v", conf, err)
	}
}

func FuzzAdd(f *testing.F) {
	for _, c := range sandboxUsers {
		f.Add(c.files["apt.conf"])
	}
	f.Fuzz(func(t *testing.T, text string) {
		conf := Conf{}
		conf.add("f", text)
		for name, setting := range conf {
			if setting.Line < 1 || setting.Line > strings.Count(text, "\n")+1 {
				t.Errorf("%q is on line %d", name, setting.Line)
			}
		}
	})
}
