package kubekey4

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer/kubekey4/playbook"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/report"
)

// chooseWorkFolder takes the folder that the playbooks use, and reports whether it lies in the bundle.
func (e *evaluated) chooseWorkFolder() bool {
	if e.Top == "" {
		return false
	}
	relative, _ := filepath.Rel(e.Top, e.Path(e.binaryDir())) // both are absolute
	if filepath.IsLocal(relative) {
		e.Work.Dir = relative
		return true
	}
	reason := words.Sprintf("kk takes its files from %s, which is outside the bundle. Move kk and its config to a folder above it.", e.binaryDir())
	for _, id := range []report.ID{report.Binaries, report.ContainerImages} {
		e.plan.NotChecked(id, "binary_dir", reason, report.Remedy{})
	}
	return false
}

// findWorkDir looks for the binaries in another work folder, if the usual one has none and there is no artifact.
// kk ignores the config's work_dir, so the install command then gets --workdir.
func (e *evaluated) findWorkDir() bool {
	if e.workDir != "" || e.config["binary_dir"] != nil {
		return false
	}
	if named := playbook.Text(e.config, "work_dir"); named != "" {
		if _, err := os.Stat(e.Path(path.Join(named, "kubekey"))); err == nil {
			e.workDir = named
			return true
		}
	}
	if len(e.plan.WorkFolder.Artifacts) > 0 || len(e.Work.Glob("kube/*")) > 0 {
		return false
	}
	var found []string
	for _, parents := range []string{".", "*", "*/*"} {
		matches, _ := fs.Glob(os.DirFS(e.Top), path.Join(parents, "kubekey/kube")) // the pattern is valid
		found = append(found, matches...)
	}
	if len(found) == 0 {
		return false
	}
	e.workDir = path.Dir(path.Dir(found[0]))
	return true
}

// inWorkFolder returns the name in the work folder of a path that the playbooks made.
func (e *evaluated) inWorkFolder(name string) (string, bool) {
	return strings.CutPrefix(path.Clean(name), e.binaryDir()+"/")
}

// listFiles adds a need for each file of the work folder that kk copies to a host.
func (e *evaluated) listFiles() {
	position := map[string]int{}
	for _, event := range e.Of(playbook.Opens) {
		name, inside := e.inWorkFolder(event.Path)
		if !inside || isISO(event) || event.MayFail {
			continue
		}
		if strings.Contains(name, playbook.Unset) {
			unset := slices.DeleteFunc(slices.Clone(event.Reads), func(key string) bool { return playbook.Value(e.Settings(event.Hosts[0]), key) != nil })
			e.failOnce("unset", words.Sprintf("kk will stop at its task %q, which needs a value for %s. Set it in the config.", event.Task, words.Commas(unset)))
			continue
		}
		if _, listed := position[name]; !listed {
			position[name] = len(e.plan.Needs)
			wanted := need.Need{Kind: need.File, At: name}
			wanted.Name, wanted.Version = describeFile(name)
			if arch := e.archOf(event.Hosts[0]); strings.Contains(name, "/"+arch+"/") {
				wanted.Arch = arch
			}
			e.plan.Needs = append(e.plan.Needs, wanted)
		}
		wanted := &e.plan.Needs[position[name]]
		wanted.Nodes = lists.AppendNew(wanted.Nodes, e.nodeNames(event.Hosts)...)
	}
}

// archOf returns a host's arch in Go's spelling, or "".
func (e *evaluated) archOf(host string) string { return playbook.Text(e.Settings(host), "binary_type") }

var (
	versionInPath = regexp.MustCompile(`[/-](v?\d+\.\d+(?:\.\d+)?(?:-(?:alpha|beta|rc)[.\d]*\d)?)(?:/|\.tgz$)`)
	afterName     = regexp.MustCompile(`(-v?\d|-linux|-offline|\.).*`)
)

// describeFile returns "etcd" and "v3.5.24" for etcd/v3.5.24/amd64/etcd-v3.5.24-linux-amd64.tar.gz.
func describeFile(name string) (title, version string) {
	if found := versionInPath.FindStringSubmatch(name); found != nil {
		version = found[1]
	}
	return afterName.ReplaceAllString(path.Base(name), ""), version
}

// addFileSources says where each file comes from. It also finds a file that kk's own export put where its install does not look.
func (e *evaluated) addFileSources(from origins) {
	for i, wanted := range e.plan.Needs {
		exportedAs := from.exportedAs(wanted.At)
		e.plan.Needs[i].Source = need.Source{Address: from.upstream.files[exportedAs], China: from.china.files[exportedAs]}
		if exportedAs == wanted.At || slices.Contains(e.Work.Glob(wanted.At), wanted.At) || len(e.Work.Glob(exportedAs)) == 0 {
			continue
		}
		source, target := e.Path(path.Join(e.Work.Dir, exportedAs)), e.Path(path.Join(e.Work.Dir, wanted.At))
		finding := report.Finding{
			ID: report.Binaries, Status: report.Fail, Subject: wanted.Name + "/exported",
			Summary: words.Sprintf("kk's export wrote %s, but its install opens %s.", exportedAs, wanted.At),
			Remedy:  report.Shell(report.Here, words.Command("cp", source, target)),
		}
		if e.plan.WorkFolder.Pending() != nil {
			finding.Remedy = report.Again(report.Here, report.Rerun{Verb: report.Fix})
			finding.Remedy.Partial = true
		}
		e.plan.Findings = append(e.plan.Findings, finding)
	}
}
