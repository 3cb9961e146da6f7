package kubekey4

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubekey4/playbook"
	"github.com/gapready/gapready/internal/installer/kubekey4/program"
	"github.com/gapready/gapready/internal/repo/identity"
)

// latestKnown is the last release whose Go code was read. A later one is taken to work like it.
const latestKnown = "v4.0.6"

// kk is the bundle's program.
type kk struct {
	// release is empty if it is not known.
	release string
	// files are the embedded ones. They are nil if the bundle has no kk.
	files map[string]string
}

func readProgram(ctx context.Context, request installer.Request) (kk, error) {
	var named string
	if request.Release != "" {
		named = "v" + strings.TrimPrefix(request.Release, "v")
	}
	if request.Top == "" {
		return kk{release: named}, nil
	}
	name := filepath.Join(request.Top, request.Profile.Recognise.Program)
	found, err := stall.While(ctx, request.Top, func() (*program.Program, error) {
		file, err := rootfs.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return nil, err
		}
		return program.Read(file, info.Size())
	})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return kk{release: named}, nil
	case err != nil:
		return kk{}, words.Errorf("cannot use %s: %w", name, words.Cause(err))
	case found.Release == "":
		return kk{named, found.Files}, nil
	case named != "" && named != found.Release:
		return kk{}, words.Errorf("--installer-version says %s, but the bundle's %s is %s", request.Release, request.Profile.Recognise.Program, found.Release)
	}
	return kk{found.Release, found.Files}, nil
}

// number is the release without a suffix such as -rc.1. One that is not known counts as later than all.
func (k kk) number() string {
	if k.release == "" {
		return "v4.999"
	}
	number, _, _ := strings.Cut(k.release, "-")
	return number
}

func (k kk) isBefore(release string) bool { return identity.Compare(k.number(), release) < 0 }

// isKnown reports whether the Go code of this very release was read.
func (k kk) isKnown() bool {
	return k.release == k.number() && identity.Compare(k.release, latestKnown) <= 0
}

func (k kk) dialect() playbook.Dialect {
	return playbook.Dialect{
		TextOnly:      k.isBefore("v4.0.3"),
		WeakGroups:    k.isBefore("v4.0.5"),
		WeakInventory: k.isBefore("v4.0.5") && !k.isBefore("v4.0.4"),
	}
}

// defaultKubernetes is the version that kk installs when the config names none.
func (k kk) defaultKubernetes() string {
	if k.isBefore("v4.0.4") {
		return "v1.33.1"
	}
	return "v1.34.3"
}

// hasFetchSwitch reports whether download.fetch keeps kk offline. Before, only an artifact did.
func (k kk) hasFetchSwitch() bool { return !k.isBefore("v4.0.4") }
