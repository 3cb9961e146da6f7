package words

import (
	"os/exec"
	"strings"
	"testing"
)

var awkward = []string{
	"", "plain-1.0/x.iso", "a b", "离线包", "it's", `"$(touch x)"`, "`id`", "a;b", "*", "~root", "#x", "!x", `\`,
	"two\nlines", "\x1b[2J", "\u009b2J", "\u202eosi.exe", "\xb0\xb2", "quote'\n; touch x; '", "\x01a",
}

func TestShellGivesBackTheArguments(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("there is no bash to ask")
	}
	shell := exec.Command("bash", "-c", `printf '%s\0' `+Command(awkward...))
	shell.Dir = t.TempDir()
	output, err := shell.Output()
	if want := strings.Join(awkward, "\x00") + "\x00"; string(output) != want {
		t.Errorf("got %q (%v)\nwant %q", output, err, want)
	}
}

func TestCommandIsOnePrintableLine(t *testing.T) {
	if line := Command(awkward...); Printable(line) != line {
		t.Errorf("%q", line)
	}
}

func TestPrintable(t *testing.T) {
	if got, want := Printable("安装 a\x1b[2J\n\u202e\xff"), `安装 a\x1b[2J\x0a\xe2\x80\xae\xff`; got != want {
		t.Errorf("%s, want %s", got, want)
	}
}

func TestPhrases(t *testing.T) {
	abc := []string{"a", "b", "c"}
	for _, c := range [][2]string{
		{List(abc, 3), "a, b and c"}, {List(abc, 1), "a and 2 more"}, {List(abc[:1], 3), "a"},
		{Plural(1, "%d node", "%d nodes", 1), "1 node"}, {Plural(0, "%d node", "%d nodes", 0), "0 nodes"}, {Pad("节点", 5), "节点 "}, {Size(512), "512 bytes"}, {Size(3 << 29), "1.5 GiB"},
	} {
		if c[0] != c[1] {
			t.Errorf("%q, want %q", c[0], c[1])
		}
	}
}
