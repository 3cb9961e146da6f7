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

func inChineseLocale(t *testing.T) {
	t.Setenv("LC_ALL", "")
	t.Setenv("LC_MESSAGES", "")
	t.Setenv("LANG", "zh_CN.UTF-8")
	t.Cleanup(func() { words.Speak(words.English) })
}

// englishWord finds the small words that no English sentence goes without, and no command or name has.
var englishWord = regexp.MustCompile(`(?i)(^|[ >])(the|an?|is|are|of|to|for|and|or|not|no|on|in|with|this|which|it|will|needs)[ ,.:<]`)

func hasNoEnglish(t *testing.T, text string) {
	t.Helper()
	for line := range strings.Lines(text) {
		if englishWord.MatchString(line) {
			t.Errorf("English: %s", line)
		}
	}
}

func TestTheDemoAndItsPageInChinese(t *testing.T) {
	inChineseLocale(t)
	dir := filepath.Join(t.TempDir(), "demo")
	hasNoEnglish(t, runText(t, 0, "demo", "--dir", dir).says("检查未通过").Stdout)
	page, err := os.ReadFile(filepath.Join(dir, "fleet.html"))
	rig.Must(t, err)
	hasNoEnglish(t, regexp.MustCompile(`(?s)<style>.*</style>`).ReplaceAllString(string(page), ""))
	if !strings.Contains(string(page), `<html lang="zh">`) {
		t.Error("the page does not say that it is Chinese")
	}
}

func TestHelpAndErrorsInChinese(t *testing.T) {
	inChineseLocale(t)
	for _, command := range []string{"", "check", "fix", "undo", "facts", "fetch", "pack", "serve", "cluster", "demo"} {
		hasNoEnglish(t, runText(t, 0, strings.Fields(command+" --help")...).Stdout)
	}
	for _, line := range []string{"chek", "check --deeep", "check --forks x", "check --iso", "check a b"} {
		hasNoEnglish(t, runText(t, 2, strings.Fields(line)...).Stderr)
	}
	runText(t, 0, "--lang", "en", "--help").says("Usage:")
	runText(t, 2, "check", "--lang=fr").says("en 或 zh")
}

func TestJSONAndYAMLStayEnglish(t *testing.T) {
	inChineseLocale(t)
	w := centOS78World(t)
	w.el7Image(iso77)
	check := []string{"check", w.bundle, "--facts", w.facts}
	for _, format := range []string{"json", "yaml"} {
		runText(t, 1, append(check, "--format", format)...).says("which does not exist")
	}
	runText(t, 0, "facts", "--root", ubuntuTree(t, map[string]string{"var/lib/dpkg/status": ""}).root).says("no package is installed")

	t.Setenv("LC_ALL", "C")
	runText(t, 1, append(check, "--lang", "zh")...).says("该文件不存在").says(" --lang zh\n")
}
