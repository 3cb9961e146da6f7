package kubekey

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer/kubekey/config"
	"github.com/gapready/gapready/manifests"
)

// readSettings gives a value to each key that the manifest names.
func (r *Reader) readSettings() {
	given := manifests.Settings{}
	if r.config != nil {
		for _, key := range r.Manifest.Install.Keys() {
			given[key] = r.configured(key)
			if strings.Contains(given[key], "{{") {
				r.computed = append(r.computed, key)
			}
		}
		r.normaliseVersion(given)
		r.chooseWorkFolder(given)
	}
	given["release"] = r.program.release
	r.settings = r.Manifest.Install.WithDefaults(given)
}

// configured returns the value that the config gives to a key.
func (r *Reader) configured(key string) string {
	section, rest, _ := strings.Cut(key, ".")
	lower := strings.ToLower(key)
	switch {
	case section == "kk" || section == "run":
		return ""
	case strings.Contains(lower, "password") || strings.Contains(lower, "private_key"):
		return ""
	case strings.HasSuffix(key, ".values") && r.config.Settings.Has(key):
		return "..." // a chart's values may hold a password
	case section == "roles":
		return strconv.Itoa(len(r.config.Roles[rest]))
	case key == "nodes":
		return strconv.Itoa(len(r.hostsIn(r.format.nodeRoles)))
	case key == "metadata.name":
		return r.config.Name
	case key == "kubesphere.version":
		return r.config.KubeSphere
	}
	return r.config.Settings.Summary(key)
}

// normaliseVersion follows version 3, which adds a missing "v" and takes v1.21.4-k3s for a version and a type.
func (r *Reader) normaliseVersion(given manifests.Settings) {
	version := given[r.format.versionKey]
	if version == "" || !r.config.Has(config.Cluster) {
		return
	}
	number, distribution, _ := strings.Cut(version, "-")
	given[r.format.versionKey] = "v" + strings.TrimPrefix(number, "v")
	given["kubernetes.type"] = cmp.Or(distribution, given["kubernetes.type"])
}

// chooseWorkFolder follows version 4. It takes binary_dir from the config, but work_dir only from its command line,
// so that one counts where someone has used it.
func (r *Reader) chooseWorkFolder(given manifests.Settings) {
	if r.Top == "" || r.config.Has(config.Cluster) {
		return
	}
	folder := r.config.Settings.Text("binary_dir")
	if workDir := r.config.Settings.Text("work_dir"); folder == "" && workDir != "" {
		if _, err := os.Stat(r.absolute(path.Join(workDir, "kubekey"))); err == nil {
			folder = path.Join(workDir, "kubekey")
			given["run.work_dir"] = workDir
		}
	}
	if folder == "" {
		return
	}
	relative, _ := filepath.Rel(r.Top, r.absolute(folder)) // both are absolute
	if filepath.IsLocal(relative) && !strings.Contains(folder, "{{") {
		r.workFolder = relative
	} else {
		r.configFacts.OtherWorkFolder = folder
	}
}

// absolute takes a path as kk does when it is run at the top of the bundle.
func (r *Reader) absolute(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.Top, name)
}

func (r *Reader) hostsIn(roles []string) []config.Host {
	return slices.DeleteFunc(slices.Clone(r.config.Hosts), func(host config.Host) bool { return !hasAnyRole(host.Roles, roles) })
}

// hasAnyRole takes no wanted roles for all.
func hasAnyRole(roles, wanted []string) bool {
	return len(wanted) == 0 || slices.ContainsFunc(roles, func(role string) bool { return slices.Contains(wanted, role) })
}

func (r *Reader) ignoresISO() bool {
	return len(r.Manifest.Install.Cautioned(manifests.ISOUnused, r.settings)) > 0
}

// Adapted returns the manifest as it holds for this release and this config.
func (r *Reader) Adapted() *manifests.Manifest {
	adapted := *r.Manifest
	if inside, found := strings.CutPrefix(adapted.Images.Folder, adapted.Artifact.Into+"/"); found {
		adapted.Images.Folder = path.Join(r.workFolder, inside)
	}
	adapted.Artifact.Into = r.workFolder
	if r.ignoresISO() {
		adapted.Images.Rules = nil
		adapted.Sources = "used"
	}
	return &adapted
}

// Packages returns those that the config wants besides the manifest's.
func (r *Reader) Packages() manifests.Names {
	if r.config == nil {
		return manifests.Names{}
	}
	return manifests.Names{RPM: r.config.RPMs, Deb: r.config.Debs}
}

// describeRun sets what the manifest's commands need to know of the bundle.
func (r *Reader) describeRun(install *facts.Install, artifacts []facts.Artifact, work store) {
	// Container images that are not judged are not read, but the nodes need them no less.
	holdsUnread := len(install.Wanted) == 0 && install.Registry.Address != "" && work.holdsBlobs()
	run := manifests.Settings{
		"run.config":            cmp.Or(r.fileOf[config.Cluster], r.fileOf[config.Variables]),
		"run.inventory":         r.fileOf[config.Inventory],
		"run.push":              strconv.FormatBool(pushesAny(install) || holdsUnread),
		"run.installs_registry": strconv.FormatBool(install.Registry.Installed),
	}
	if len(artifacts) > 0 {
		run["run.artifact"] = artifacts[0].Name
		run["run.packed"] = strconv.FormatBool(!artifacts[0].Unpacked)
	}
	install.Settings = install.Settings.With(run)
}
