package cli_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/cli"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/gather"
	"github.com/gapready/gapready/internal/pack"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/iso"
	"github.com/gapready/gapready/osdetect"
)

// world is a bundle and the facts files of some nodes. Its paths have a space and Chinese characters.
type world struct {
	testing.TB
	dir, bundle, facts, state string
}

func newWorld(t testing.TB) *world {
	dir := filepath.Join(t.TempDir(), "离线 包")
	w := &world{t, dir, filepath.Join(dir, "bundle"), filepath.Join(dir, "facts"), filepath.Join(dir, "state")}
	rig.Write(t, dir, map[string]string{"bundle/": "", "facts/": ""})
	return w
}

func (w *world) path(name string) string { return filepath.Join(w.bundle, name) }

func (w *world) write(files map[string]string) { rig.Write(w, w.bundle, files) }

// samplePackages reads "name version arch [requirement]".
func samplePackages(lines ...string) []pack.SamplePackage {
	var packages []pack.SamplePackage
	for _, line := range lines {
		fields := strings.SplitN(line, " ", 4)
		packages = append(packages, pack.SamplePackage{Name: fields[0], Version: fields[1], Arch: fields[2], Requires: fields[3:]})
	}
	return packages
}

// each gives every name the same version and arch.
func each(names, versionAndArch string) []string {
	var lines []string
	for name := range strings.FieldsSeq(names) {
		lines = append(lines, name+" "+versionAndArch)
	}
	return lines
}

// companions gives a KubeSphere 2 bundle what its installer opens on every system.
func (w *world) companions() {
	rig.Must(w, os.MkdirAll(w.path("Repos"), 0o755))
	rig.Must(w, os.WriteFile(w.path("Repos/registry-images.tar"), []byte("-"), 0o644))
	for _, name := range []string{"Repos/k8s.iso", "Repos/pip27.iso"} {
		if _, err := os.Lstat(w.path(name)); err != nil {
			var image bytes.Buffer
			rig.Must(w, iso.WriteEntries(&image, nil, "CDROM"))
			w.write(map[string]string{name: image.String()})
		}
	}
}

func (w *world) image(name string, family osdetect.Family, packages ...string) {
	if strings.HasPrefix(name, "Repos/") {
		defer w.companions()
	}
	rig.Must(w, os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	rig.Must(w, pack.Sample(w.path(name), family, samplePackages(packages...)))
}

func (w *world) truncate(name string) {
	info, err := os.Stat(w.path(name))
	rig.Must(w, err)
	rig.Must(w, os.Truncate(w.path(name), info.Size()-4096))
}

// node writes the facts file of a system with these packages installed.
func (w *world) node(name string, system map[string]string, packages ...string) {
	root := w.TempDir()
	rig.Write(w, root, system)
	node := gather.Node(w.Context(), rootfs.Root(root), "", nil)
	var installed []*deps.Package
	for _, p := range samplePackages(packages...) {
		installed = append(installed, &deps.Package{Name: p.Name, Version: p.Version, Arch: p.Arch, Requires: strings.Join(p.Requires, "")})
	}
	node.Name, node.OS.Arch = name, "amd64"
	if installed != nil {
		set, err := deps.NewInstalled(node.OS.Family, installed, deps.Settings{})
		rig.Must(w, err)
		node.Installed, node.InstalledError, node.OS.Arch = set, "", set.Arch()
	}
	data, err := json.Marshal(node)
	rig.Must(w, err)
	rig.Write(w, w.facts, map[string]string{name + ".json": string(data)})
}

func centOS(release string) map[string]string {
	major, _, _ := strings.Cut(release, ".")
	return map[string]string{
		"etc/os-release":     "NAME=\"CentOS Linux\"\nID=\"centos\"\nID_LIKE=\"rhel fedora\"\nVERSION_ID=\"" + major + "\"\n",
		"etc/centos-release": "CentOS Linux release " + release + ".2003 (Core)\n",
	}
}

func ubuntu(release string) map[string]string {
	return osRelease(`NAME="Ubuntu"`, "ID=ubuntu", "ID_LIKE=debian", `VERSION="`+release+` LTS"`, `VERSION_ID="`+release[:5]+`"`)
}

func rocky(release string) map[string]string {
	return osRelease(`NAME="Rocky Linux"`, `ID="rocky"`, `ID_LIKE="rhel centos fedora"`, `VERSION_ID="`+release+`"`)
}

func osRelease(lines ...string) map[string]string {
	return map[string]string{"etc/os-release": strings.Join(lines, "\n") + "\n"}
}

// outcome is one run of the command line, in this process.
type outcome struct {
	testing.TB
	rig.Result
	report.Report
	// Text is the text form of Report.
	Text string
}

func runWith(t testing.TB, args []string, stdout, stderr io.Writer) int {
	return cli.Run(t.Context(), append([]string{"gapready"}, args...), strings.NewReader(""), stdout, stderr)
}

// nothingFailed stands for an exit code: 0, or 3 for what the run did not try to check.
const nothingFailed = -1

func invoke(t testing.TB, exit int, args ...string) rig.Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	code := runWith(t, args, &stdout, &stderr)
	if code != exit && (exit != nothingFailed || (code != 0 && code != 3)) {
		t.Fatalf("gapready %s: exit code %d, want %d\n%s%s", strings.Join(args, " "), code, exit, &stdout, &stderr)
	}
	return rig.Result{Stdout: stdout.String(), Stderr: stderr.String(), Exit: code}
}

func runText(t testing.TB, exit int, args ...string) *outcome {
	t.Helper()
	result := invoke(t, exit, args...)
	return &outcome{TB: t, Result: result}
}

// runReport has both forms from one run. The outcome's Stdout is the JSON.
// Most scenarios are a part of a site, so an exit of 0 means nothingFailed here. isReady demands more.
func runReport(t testing.TB, exit int, args ...string) *outcome {
	t.Helper()
	if exit == 0 {
		exit = nothingFailed
	}
	file := filepath.Join(t.TempDir(), "report.json")
	result := invoke(t, exit, append(slices.Clone(args), "-o", file)...)
	data, err := os.ReadFile(file)
	o := &outcome{TB: t, Result: result, Text: result.Stdout}
	if !errors.Is(err, fs.ErrNotExist) {
		rig.Must(t, err)
		rig.Must(t, json.Unmarshal(data, &o.Report))
	}
	o.Stdout = string(data)
	if exit == nothingFailed && slices.ContainsFunc(o.Findings, report.Finding.Open) {
		t.Fatalf("gapready %s: a check failed, or could not be made\n%s", strings.Join(args, " "), o.Text)
	}
	o.printedFixMakesThePlan(args)
	return o
}

// isReady requires that nothing failed and nothing is unchecked.
func (o *outcome) isReady() *outcome {
	o.Helper()
	if o.Exit != 0 || o.Verdict != report.Ready {
		o.Fatalf("the verdict is %s, with exit code %d:\n%s", o.Verdict, o.Exit, o.Text)
	}
	return o
}

func (w *world) check(exit int, flags ...string) *outcome {
	w.Helper()
	return runReport(w, exit, append([]string{"check", w.bundle, "--facts", w.facts}, flags...)...)
}

func (w *world) fix(exit int, flags ...string) *outcome {
	w.Helper()
	return runReport(w, exit, append([]string{"fix", w.bundle, "--facts", w.facts, "--state-dir", w.state}, flags...)...)
}

// cures shows that check fails and changes nothing, that fix makes these links and a second fix nothing more, and that undo is exact.
func (w *world) cures(links map[string]string, flags ...string) *outcome {
	w.Helper()
	before := rig.Tree(w, w.bundle)
	checked := w.check(1, flags...).has(report.ImageName, report.Fail, "")
	w.fix(1, append(flags, "--dry-run")...)
	w.isStill(before)
	fixed := w.fix(0, flags...)
	if diff := cmp.Diff(planOf(checked.Report, plan.Planned), planOf(fixed.Report, plan.Applied)); diff != "" {
		w.Errorf("fix did not make the plan that check showed (-shown +made):\n%s", diff)
	}
	for name, want := range links {
		if target, err := os.Readlink(w.path(name)); target != want {
			w.Errorf("%s -> %q (%v), want %q", name, target, err, want)
		}
	}
	if again := w.fix(0, flags...); len(again.Changes) > 0 {
		w.Errorf("a second fix changed %v", again.Changes)
	}
	if !slices.Contains(flags, "--profile") {
		w.check(0) // the cure holds without --iso too
	}
	runText(w, 0, "undo", "--state-dir", w.state)
	w.isStill(before)
	return fixed
}

// leavesAlone shows that fix changes nothing, and returns its report.
func (w *world) leavesAlone(exit int, flags ...string) *outcome {
	w.Helper()
	before := rig.Tree(w, w.bundle)
	o := w.fix(exit, flags...)
	w.isStill(before)
	return o
}

func (w *world) isStill(before map[string]string) {
	w.Helper()
	if diff := cmp.Diff(before, rig.Tree(w, w.bundle)); diff != "" {
		w.Fatalf("the bundle changed (-before +after):\n%s", diff)
	}
}

// has requires a finding of that status with the text in its summary, evidence or next command.
func (o *outcome) has(id report.ID, status report.Status, text string) *outcome {
	o.Helper()
	for _, f := range o.Findings {
		if f.ID == id && f.Status == status && strings.Contains(f.Summary+"\n"+strings.Join(f.Evidence, "\n")+"\n"+f.Next, text) {
			return o
		}
	}
	o.Fatalf("no %s finding with status %s and %q in:\n%s", id, status, text, o.Stdout)
	return o
}

func (o *outcome) chose(wanted, chosen string) *outcome {
	o.Helper()
	if got, want := o.Nodes[0].Image, (report.Image{Wanted: wanted, Chosen: chosen}); got != want {
		o.Errorf("image is %+v, want %+v", got, want)
	}
	return o
}

func (o *outcome) says(text string) *outcome {
	o.Helper()
	if !strings.Contains(o.Stdout+o.Stderr, text) {
		o.Errorf("no %q in:\n%s%s", text, o.Stdout, o.Stderr)
	}
	return o
}
