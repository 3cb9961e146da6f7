// Package kubekey turns KubeKey's own formats into plain facts: the kk program, its config, its artifact and its
// stores of container images. It judges nothing, and runs nothing. Versions and paths come from the manifest.
package kubekey

import (
	"context"
	"maps"
	"os"
	"path/filepath"

	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer/kubekey/config"
	"github.com/gapready/gapready/manifests"
)

// Meter shows the progress of a long read.
type Meter func(title string, total int64) (add func(int64), finish func())

// Request names an install.
type Request struct {
	Manifest *manifests.Manifest
	// Top is the absolute path of the folder that holds kk, or empty if there is no bundle.
	Top string
	// Config, Inventory and Release are what the user named. The inventory need not be KubeKey's.
	Config, Inventory, Release string
	// IsThisMachine tells an address of this machine.
	IsThisMachine func(address string) bool
	Deep, Probe   bool
	Meter         Meter
}

// Reader observes one install, as often as it is asked. It reads each tarball once.
type Reader struct {
	Request
	format  format
	program program
	// config is nil when there is none, or when configFacts says why it cannot be used.
	config      *config.Config
	configFacts facts.Config
	fileOf      map[config.Kind]string
	settings    manifests.Settings
	computed    []string
	// workFolder is relative to Top.
	workFolder string

	// abandoned is set when a look was given up, and may still be using all that follows.
	abandoned bool
	tarballs  map[string]*tarball
	// examined are the files in the work folder whose contents matter, and isos those that nodes will open.
	examined, isos map[string]bool
	// patterns match each binary in any version and for any arch, by its path.
	patterns map[string]string
}

// Open reads the program and the config. It fails only on what the user named.
func Open(ctx context.Context, request Request) (*Reader, error) {
	return stall.While(ctx, request.Top, func() (*Reader, error) { return open(ctx, request) })
}

func open(ctx context.Context, request Request) (*Reader, error) {
	r := &Reader{
		Request: request, format: formats()[request.Manifest.Install.Format],
		workFolder: request.Manifest.Artifact.Into, tarballs: map[string]*tarball{},
	}
	if request.Manifest.Install.Format == "" {
		return r, nil
	}
	if err := r.readProgram(); err != nil {
		return nil, err
	}
	if err := r.readConfig(ctx); err != nil {
		return nil, err
	}
	r.readSettings()
	return r, nil
}

// Observation is what one look found.
type Observation struct {
	// Install is nil for a manifest that names no format.
	Install *facts.Install
	// Artifacts start with the one that the install will use.
	Artifacts []facts.Artifact
	// PackedISOs are copies of the wanted ISOs in that artifact while it is packed, by their paths from Top.
	PackedISOs map[string]*os.File
	// Marked and FilledByHand are as in facts.Bundle.
	Marked, FilledByHand bool
	Unseen               []Unseen
	// Inventories has the config's hosts, if there is one.
	Inventories []facts.Inventory
}

// Unseen is a tarball that could not be looked at.
type Unseen struct {
	Name string
	Err  error
}

// Observe looks at the artifacts and the work folder for these nodes.
func (r *Reader) Observe(ctx context.Context, nodes []*facts.Node) (Observation, error) {
	seen, err := stall.While(ctx, r.Top, func() (Observation, error) { return r.observe(ctx, nodes), nil })
	if err != nil {
		r.abandoned = true
		return seen, words.Errorf("cannot look into the bundle %s: %w", r.Top, err)
	}
	return seen, nil
}

func (r *Reader) observe(ctx context.Context, nodes []*facts.Node) Observation {
	var seen Observation
	if r.Manifest.Install.Format != "" {
		seen.Install = r.describe(nodes)
		seen.Inventories = r.inventories(seen.Install, nodes)
	}
	if r.Top == "" || r.workFolder == "" {
		return seen
	}
	r.noteWhatMatters(seen.Install, nodes)
	seen.Marked, seen.FilledByHand = r.describeWorkFolder()
	seen.Artifacts, seen.Unseen = r.findArtifacts(ctx)
	work := store{dir: filepath.Join(r.Top, r.workFolder)}
	if len(seen.Artifacts) > 0 && !seen.Artifacts[0].Unpacked {
		work.packed = r.tarballs[seen.Artifacts[0].Name]
		seen.PackedISOs = work.packed.copies(r.workFolder)
	}
	if seen.Install.Configured() {
		r.readBinaries(ctx, seen.Install, work)
		r.readImages(ctx, seen.Install, work)
		r.findWholeCopies(ctx, seen.Install, seen.Artifacts)
		r.probe(ctx, seen.Install)
		r.describeRun(seen.Install, seen.Artifacts, work)
	}
	return seen
}

// noteWhatMatters tells the pass through a tarball which files to look into. If that has changed, it takes a new pass.
func (r *Reader) noteWhatMatters(install *facts.Install, nodes []*facts.Node) {
	examined := map[string]bool{}
	isos := map[string]bool{}
	if install.Configured() {
		for _, binary := range install.Binaries {
			examined[binary.Path] = true
		}
		for _, node := range nodes {
			manifest := install.ManifestFor(r.Adapted(), node)
			if name, err := manifest.ImagePath(node.OS); err == nil {
				inWorkFolder, _ := filepath.Rel(r.workFolder, filepath.Join(manifest.Images.Folder, name)) // both are relative
				isos[inWorkFolder] = true
			}
		}
	}
	if !maps.Equal(examined, r.examined) || !maps.Equal(isos, r.isos) {
		for _, packed := range r.tarballs {
			packed.scanned = false
		}
	}
	r.examined = examined
	r.isos = isos
}

// Close drops the copies of packed ISOs.
func (r *Reader) Close() {
	if r.abandoned {
		return
	}
	for _, packed := range r.tarballs {
		packed.close()
	}
}
