package deb

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/rootfs"
	"github.com/gapready/gapready/internal/textfile"
	"github.com/gapready/gapready/internal/words"
)

const statusFile = "/var/lib/dpkg/status"

// HasDatabase says whether dpkg has recorded anything on the node. RPM systems with dpkg as a tool have an empty file.
func HasDatabase(root rootfs.Root) bool {
	info, err := root.Stat(statusFile)
	return err == nil && info.Size() > 0
}

// ReadInstalled reads dpkg's status file and apt's preferences.
func ReadInstalled(_ context.Context, root rootfs.Root) (*deps.Installed, error) {
	pins, err := readPins(root)
	if err != nil {
		return nil, err
	}
	data, err := textfile.ReadRaw(root, statusFile, deps.MaxInstalledSize)
	if err == nil {
		text, _ := textfile.Decode(data)
		var installed *deps.Installed
		if installed, err = parseStatus(strings.NewReader(text), pins); err == nil {
			return installed, nil
		}
	}
	return nil, fmt.Errorf("cannot read %s: %w", statusFile, words.Cause(err))
}

func parseStatus(r io.Reader, pins []deps.Pin) (*deps.Installed, error) {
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
	return deps.NewInstalled(deps.Deb, packages, deps.Settings{Pins: pins})
}
