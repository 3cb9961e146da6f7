package kubespray

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/repo/identity"
	"github.com/gapready/gapready/internal/report"
)

// besideCheckout are the repositories that kubespray-offline puts beside the checkout.
var besideCheckout = []string{"../rpms/local", "../debs/local"}

// checkout is what can be read of Kubespray's folder without Ansible. A field is empty where the folder does not say.
type checkout struct {
	path, release string
	// ansibleFrom is the oldest ansible-core that it runs on, and ansibleBelow the first on which it no longer does.
	ansibleFrom, ansibleBelow string
	// modules are those of its requirements.txt, by the names that import them.
	modules []string
	// older are the paths of the bundle's other checkouts.
	older []string
}

// findCheckout returns the bundle itself, or else the newest checkout below it.
func findCheckout(request installer.Request) checkout {
	if request.Top == "" {
		return checkout{release: request.Release}
	}
	var all []checkout
	for _, pattern := range append([]string{"."}, request.Profile.Recognise.Within...) {
		names, _ := fs.Glob(os.DirFS(request.Top), pattern) // the profile's patterns were checked when it was read
		for _, name := range names {
			if dir := filepath.Join(request.Top, name); rootfs.IsFile(filepath.Join(dir, "cluster.yml")) {
				found := readCheckout(os.DirFS(dir))
				found.path = dir
				all = append(all, found)
			}
		}
		if pattern == "." && all != nil {
			break
		}
	}
	var newest checkout
	if all != nil {
		newest = slices.MaxFunc(all, func(a, b checkout) int { return identity.Compare(a.release, b.release) })
	}
	for _, other := range all {
		if other.path != newest.path {
			newest.older = append(newest.older, other.path)
		}
	}
	newest.release = cmp.Or(request.Release, newest.release)
	return newest
}

func readCheckout(fsys fs.FS) checkout {
	requirements, _ := textfile.Read(fsys, requirementsFile) // without it, the profile's modules are still tried
	return checkout{
		release:      releaseOf(fsys),
		ansibleFrom:  versionIn(fsys, "minimal_ansible_version", "ansible_version.yml", "playbooks/ansible_version.yml"),
		ansibleBelow: versionIn(fsys, "maximal_ansible_version", "ansible_version.yml", "playbooks/ansible_version.yml"),
		modules:      modulesIn(requirements),
	}
}

// versionIn returns the version that a key has in the first of some YAML files that sets it.
func versionIn(fsys fs.FS, key string, patterns ...string) string {
	line := regexp.MustCompile(`(?m)^[ \t]*` + key + `:[ \t]*["']?v?(\d[\w.]*)`)
	for _, pattern := range patterns {
		names, _ := fs.Glob(fsys, pattern) // the patterns are valid
		for _, name := range names {
			text, _ := textfile.Read(fsys, name) // Ansible will name a file that cannot be read
			if match := line.FindStringSubmatch(text); match != nil {
				return match[1]
			}
		}
	}
	return ""
}

// releaseOf does not trust galaxy.yml alone: 2.21 has none, and that of 2.22.1 and 2.23.1 names the release before.
// Up to 2.27, the oldest Kubernetes that a release takes tells its series: 1.24 for 2.22.
func releaseOf(fsys fs.FS) string {
	release := versionIn(fsys, "version", "galaxy.yml")
	oldest := strings.Split(versionIn(fsys, "kube_version_min_required", "roles/kubespray-defaults/defaults/main.y*ml"), ".")
	if len(oldest) < 2 || identity.Compare(release, "2.24") >= 0 {
		return release
	}
	minor, err := strconv.Atoi(oldest[1])
	if series := fmt.Sprintf("2.%d", minor-2); err == nil && !strings.HasPrefix(release, series+".") {
		return series
	}
	return release
}

func (c checkout) findings() []report.Finding {
	if len(c.older) == 0 {
		return nil
	}
	summary := words.Sprintf("The bundle has several checkouts of Kubespray, and the newest was checked: %s. To check another, name that one as the bundle.", c.path)
	return []report.Finding{{ID: report.Config, Status: report.Warn, Subject: "checkout", Summary: summary, Evidence: c.older}}
}
