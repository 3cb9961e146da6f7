package deb

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/osdetect"
)

const statusFile = "/var/lib/dpkg/status"

// HasDatabase says whether dpkg has recorded anything on the node. RPM systems with dpkg as a tool have an empty file.
func HasDatabase(root rootfs.Root) bool {
	info, err := root.Stat(statusFile)
	return err == nil && info.Size() > 0
}

// ReadInstalled reads dpkg's status file and apt's settings.
func ReadInstalled(_ context.Context, root rootfs.Root) (*deps.Installed, error) {
	settings, err := readSettings(root)
	if err != nil {
		return nil, err
	}
	data, err := textfile.ReadRaw(root, statusFile, deps.MaxInstalledSize)
	if err == nil {
		text, _ := textfile.Decode(data)
		var installed *deps.Installed
		if installed, err = parseStatus(strings.NewReader(text), settings); err == nil {
			return installed, nil
		}
	}
	return nil, fmt.Errorf("cannot read %s: %w", statusFile, words.Cause(err))
}

func parseStatus(r io.Reader, settings deps.Settings) (*deps.Installed, error) {
	var packages []*deps.Package
	err := eachStanza(r, func(stanza []byte) error {
		var e entry
		if err := eachField(stanza, e.set); err != nil {
			return err
		}
		status := strings.Fields(string(e.status))
		if len(status) != 3 {
			return fmt.Errorf("the entry of %.80q has no valid Status", e.name)
		}
		if !e.repeated && (status[2] == "not-installed" || status[2] == "config-files") {
			if status[0] == "hold" {
				settings.Holds = append(settings.Holds, deps.Step{Name: string(e.name), Arch: string(e.arch)})
			}
			return nil
		}
		p, err := e.toPackage()
		if err != nil {
			return err
		}
		if p.Held = status[0] == "hold"; len(packages) == deps.MaxInstalled {
			return fmt.Errorf("more than %d packages are installed", deps.MaxInstalled)
		}
		packages = append(packages, p)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return deps.NewInstalled(osdetect.Debian, packages, settings)
}
