package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/dev/rig"
)

func TestDemoNeedsNoProgramAndLeavesNothing(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("PATH", "")
	t.Setenv("TMPDIR", temp)
	output := runText(t, 0, "demo").says("Repos/centos-7.8-amd64.iso, which does not exist").says("policycoreutils-python 2.5-34.el7").Stdout
	if last := output[strings.LastIndex(output, "\n$ "):]; !strings.Contains(last, "\nReady. ") || !strings.HasSuffix(last, "./install.sh\n\n") {
		t.Errorf("the demo does not end in a plain Ready:%s", last)
	}
	if left, err := os.ReadDir(temp); len(left) > 0 || err != nil {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestDemoCommandsWorkAsPrinted(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "demo")
	_, commands, _ := strings.Cut(runText(t, 0, "demo", "--dir", dir).Stdout, "Try:\n")
	lines := strings.Split(strings.TrimSpace(commands), "\n")
	for i, exit := range []int{0, 1, 0} {
		runText(t, exit, strings.Fields(lines[i])[1:]...)
	}
	if page := rig.Tree(t, dir)["/fleet.html"]; page == "" {
		t.Error("there is no fleet.html")
	}
	runText(t, 2, "demo", "--dir", dir).says("not empty")
}

func TestReadmesShowARealRun(t *testing.T) {
	t.Cleanup(func() { words.Speak(words.English) })
	for name, locale := range map[string]string{"README.md": "C.UTF-8", "README.zh-CN.md": "zh_CN.UTF-8"} {
		t.Setenv("LC_ALL", locale)
		dir := filepath.Join(t.TempDir(), "demo")
		run := strings.ReplaceAll(runText(t, 0, "demo", "--dir", dir).Stdout, dir, "/tmp/demo")
		readme, err := os.ReadFile(rig.Source(name))
		rig.Must(t, err)
		shown := regexp.MustCompile("(?s)```\n(\\$ gapready .*?)```").FindStringSubmatch(string(readme))[1]
		for part := range strings.SplitSeq(shown, "  ...\n") {
			if !strings.Contains(run, part) {
				t.Errorf("%s shows what the demo does not print:\n%s", name, part)
			}
		}
	}
}
