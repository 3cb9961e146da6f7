//go:build real

package sources

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/rig"
)

// TestRealManagersAgree asks dnf and apt, in ways that fetch nothing, which sources they see in each file.
func TestRealManagersAgree(t *testing.T) {
	type sample struct{ name, text string }
	var all []sample
	for _, c := range oddities {
		all = append(all, sample{c.name, c.text})
	}
	for name, text := range samples {
		for _, data := range rig.Forms(text) {
			all = append(all, sample{name, data})
		}
		all = append(all, sample{name, string(readerOf(name).Parse(name, []byte(text)).DisableOnline([]byte(text)))})
	}
	for _, c := range all {
		dir := t.TempDir()
		rig.Write(t, dir, map[string]string{"sources/" + c.name: c.text})
		file := readerOf(c.name).Parse(c.name, []byte(c.text))
		ask, ours := askApt, 0
		if file.Manager != deps.Apt {
			ask = askDnf
		}
		for _, entry := range file.Entries {
			if file.Manager == deps.Apt {
				ours += len(entry.Locations)
			} else {
				ours++
			}
		}
		if file.Flaw != "" {
			ours = 0
		}
		seen, result := ask(t, dir)
		agree := seen == ours && (result.Exit != 0) == file.Stops()
		if file.Flaw == textfile.FlawCR {
			// All is one line, and what comes of that depends on where its first comment starts.
			agree = seen < len(file.Entries)
		}
		if !agree {
			t.Errorf("%s %q: we see %d sources and flaw %q; %s sees %d: %+v", c.name, c.text, ours, file.Flaw, file.Manager, seen, result)
		}
	}
}

func askDnf(t *testing.T, dir string) (int, rig.Result) {
	result := rig.Try(t, exec.Command("dnf", "-q", "--noplugins", "--releasever=8", "--setopt=reposdir="+filepath.Join(dir, "sources"),
		"--setopt=logdir="+dir, "--setopt=cachedir="+dir, "--setopt=persistdir="+dir, "repolist"))
	return max(strings.Count(result.Stdout, "\n")-1, 0), result
}

func askApt(t *testing.T, dir string) (int, rig.Result) {
	result := rig.Try(t, exec.Command("apt-get", "-o", "Dir::Etc::SourceList=/dev/null", "-o", "Dir::Etc::SourceParts="+filepath.Join(dir, "sources"),
		"-o", "Dir::State::Lists="+dir, "-o", "Dir::Cache="+dir, "indextargets", "--no-release-info", "--format", "$(REPO_URI)"))
	distinct := map[string]bool{}
	for address := range strings.Lines(result.Stdout) {
		distinct[address] = true
	}
	return len(distinct), result
}
