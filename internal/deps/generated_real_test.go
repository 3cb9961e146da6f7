//go:build real

package deps_test

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/deb"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/metadata"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/repo"
	"github.com/gapready/gapready/internal/rpm"
	"github.com/gapready/gapready/osdetect"
)

var exact = flag.Bool("exact", false, "fail on, and so shrink, any disagreement with the real package manager")

// notInstallable is all that apt can say of a failure: it never looks for a downgrade.
const notInstallable = "not-installable"

// tally counts how often we agree with a package manager.
type tally struct {
	verdicts map[string]int
	total    int
	differ   int
}

type failer interface {
	Fatalf(string, ...any)
	Logf(string, ...any)
}

func (c *tally) add(t failer, wanted []string, theirs string, ours deps.Result) {
	if c.verdicts == nil {
		c.verdicts = map[string]int{}
	}
	c.verdicts[theirs]++
	c.total++
	if ours.Verdict != deps.Installable && len(ours.Problems) == 0 && ours.Reason == "" {
		t.Fatalf("%v: no explanation in %+v", wanted, ours)
	}
	if theirs == string(ours.Verdict) || theirs == notInstallable && (ours.Verdict == deps.Destructive || ours.Verdict == deps.Blocked) {
		return
	}
	c.differ++
	report := t.Logf
	if ours.Verdict == deps.Installable || *exact {
		report = t.Fatalf
	}
	report("%v: the package manager says %s, and we say %+v", wanted, theirs, ours)
}

func (c *tally) require(t *testing.T, percent float64) {
	t.Helper()
	agreed := 100 * float64(c.total-c.differ) / float64(c.total)
	t.Logf("seed %s: %d of %d agree (%.2f%%); the package manager said %v", seed(), c.total-c.differ, c.total, agreed, c.verdicts)
	if agreed < percent || len(c.verdicts) < 2 {
		t.Errorf("want at least %.1f%%, over more than one verdict", percent)
	}
}

func readCase(t testing.TB, dir string) (*deps.Installed, *deps.Index) {
	t.Helper()
	root, read := rootfs.Root(filepath.Join(dir, "root")), rpm.ReadInstalled
	if deb.HasDatabase(root) {
		read = deb.ReadInstalled
	}
	installed, err := read(t.Context(), root)
	rig.Must(t, err)
	repository, err := repo.Read(t.Context(), os.DirFS(filepath.Join(dir, "repo")), "amd64")
	rig.Must(t, err)
	return installed, repository.Index
}

// manager writes a world into a folder, and returns a real package manager's verdict for each wanted list.
type manager func(dir string, w world) []string

func (c *tally) compare(t *testing.T, report failer, ask manager, w world) {
	dir := t.TempDir()
	defer os.RemoveAll(dir)
	verdicts := ask(dir, w)
	installed, index := readCase(t, dir)
	for i, wanted := range w.wanted {
		c.add(report, wanted, verdicts[i], deps.Resolve(installed, index, deps.Request{Wanted: wanted, Weak: w.weak}))
	}
}

func startDnf(t *testing.T) manager {
	cmd := exec.Command(rig.Source("testdata", "rigs", "realcase.py"), "serve")
	cmd.Stderr = os.Stderr
	questions, err := cmd.StdinPipe()
	rig.Must(t, err)
	stdout, err := cmd.StdoutPipe()
	rig.Must(t, err)
	rig.Must(t, cmd.Start())
	t.Cleanup(func() {
		questions.Close()
		rig.Must(t, cmd.Wait())
	})
	answers := json.NewDecoder(bufio.NewReader(stdout))
	return func(dir string, w world) (verdicts []string) {
		rig.Write(t, filepath.Join(dir, "repo"), metadata.YumRepository(w.image, nil))
		rig.Write(t, filepath.Join(dir, "root"), w.nodeFiles)
		rig.Must(t, json.NewEncoder(questions).Encode(map[string]any{"case": dir, "installed": w.installed, "wanted": w.wanted}))
		rig.Must(t, answers.Decode(&verdicts))
		return verdicts
	}
}

// aptIn sets up apt for the case in a folder, and returns a way to run apt-get there.
func aptIn(t testing.TB, dir string) func(args ...string) *exec.Cmd {
	state := t.TempDir()
	rig.Write(t, state, map[string]string{
		"etc/apt/apt.conf.d/": "", "etc/apt/preferences.d/": "", "var/lib/apt/lists/partial/": "", "var/cache/apt/archives/partial/": "",
		"etc/apt/sources.list": fmt.Sprintf("deb [trusted=yes] file://%s/repo ./\n", dir),
		"apt.conf": fmt.Sprintf(`Dir "%s/"; Dir::State::status "%s/root/var/lib/dpkg/status"; Dir::Etc::Preferences "%[2]s/root/etc/apt/preferences";
			APT::Architecture "amd64"; APT::Architectures "amd64,i386";
			APT::Install-Recommends "false"; APT::Sandbox::User "root"; Acquire::Languages "none";`, state, dir),
	})
	return func(args ...string) *exec.Cmd {
		cmd := exec.Command("apt-get", args...)
		cmd.Env = append(os.Environ(), "APT_CONFIG="+filepath.Join(state, "apt.conf"), "LC_ALL=C")
		return cmd
	}
}

func startApt(t *testing.T) manager {
	return func(dir string, w world) (verdicts []string) {
		rig.Write(t, filepath.Join(dir, "repo"), metadata.AptRepository(w.image))
		var preferences string
		for _, pin := range w.pins {
			preferences += fmt.Sprintf("Package: %s\nPin: version %s\nPin-Priority: %d\n\n", pin.Packages[0], pin.Version, pin.Priority)
		}
		rig.Write(t, dir, map[string]string{"root/var/lib/dpkg/status": metadata.DpkgStatus(w.installed) + w.nodeFiles["status"], "root/etc/apt/preferences": preferences + w.nodeFiles["preferences"]})
		apt := aptIn(t, dir)
		rig.Output(t, apt("update"))
		for _, wanted := range w.wanted {
			verdict := notInstallable
			// Installers pass -y, with which apt refuses to change a held package.
			if result := rig.Try(t, apt(append([]string{"-s", "-y", "-o", fmt.Sprint("APT::Install-Recommends=", w.weak), "install"}, wanted...)...)); result.Exit == 0 && w.harmless(result.Stdout) {
				verdict = string(deps.Installable)
			}
			verdicts = append(verdicts, verdict)
		}
		return verdicts
	}
}

// harmless says that all that apt removes is named in both Conflicts and Replaces of something that it installs.
func (w world) harmless(plan string) bool {
	firstWord := func(list string) string { return strings.Split(list, " ")[0] }
	var replaced []string
	for _, p := range w.image {
		installs := regexp.MustCompile(`(?m)^Inst ` + p.Name + ` (\[\S+\] )?\(` + p.Version + ` `)
		if p.Replaces != "" && strings.Contains(p.Conflicts, firstWord(p.Replaces)) && installs.MatchString(plan) {
			replaced = append(replaced, firstWord(p.Replaces))
		}
	}
	return !slices.ContainsFunc(w.installed, func(p *deps.Package) bool {
		removed := regexp.MustCompile(`(?m)^Remv ` + p.Name + `[ :]`).MatchString(plan)
		return removed && !slices.Contains(replaced, p.Name) && !slices.Contains(replaced, firstWord(p.Provides))
	})
}

func TestRealDnfAgreesOnGeneratedRepositories(t *testing.T) {
	var agreement tally
	dnf := startDnf(t)
	checkSeeded(t, 300, func(r *rapid.T) { agreement.compare(t, r, dnf, worlds(osdetect.RPM).Draw(r, "world")) })
	agreement.require(t, 99.5)
}

func TestRealAptAgreesOnGeneratedRepositories(t *testing.T) {
	var agreement tally
	apt := startApt(t)
	checkSeeded(t, 200, func(r *rapid.T) { agreement.compare(t, r, apt, worlds(osdetect.Debian).Draw(r, "world")) })
	agreement.require(t, 99)
}

func TestRealAptAgreesWithRecommends(t *testing.T) {
	var agreement tally
	apt := startApt(t)
	checkSeeded(t, 150, func(r *rapid.T) {
		m, w := worldMaker{r, osdetect.Debian}, worlds(osdetect.Debian).Draw(r, "world")
		w.weak = true
		for _, p := range slices.Concat(w.installed, w.image) {
			if p.Name != "base" && p.Recommends == "" && m.chance(2) {
				p.Recommends = m.requirement(slices.DeleteFunc(slices.Concat(realNames, virtualNames), func(name string) bool { return name == p.Name }))
			}
		}
		r.Logf("with Recommends: %#v", w)
		agreement.compare(t, r, apt, w)
	})
	agreement.require(t, 99)
}

func TestRealManagersAgreeOnTheScenes(t *testing.T) {
	for family, scenes := range map[osdetect.Family][]scene{osdetect.RPM: dnfScenes, osdetect.Debian: aptScenes} {
		ask := map[osdetect.Family]func(*testing.T) manager{osdetect.RPM: startDnf, osdetect.Debian: startApt}[family](t)
		for _, s := range scenes {
			var agreement tally
			if agreement.compare(t, t, ask, s.world(family)); agreement.differ > 0 && agreement.verdicts[notInstallable] == 0 {
				t.Errorf("%s, %s: the real manager says %v", family, s.name, agreement.verdicts)
			}
		}
	}
}
