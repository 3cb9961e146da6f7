package deb

import (
	"context"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deb/deb822"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/osdetect"
)

// StatusFile is dpkg's database.
const StatusFile = "/var/lib/dpkg/status"

// HasDatabase says whether dpkg has recorded anything on the node. RPM systems with dpkg as a tool have an empty file.
func HasDatabase(root rootfs.Root) bool {
	info, err := root.Stat(StatusFile)
	return err == nil && info.Size() > 0
}

// ReadInstalled reads dpkg's status file and apt's settings.
func ReadInstalled(_ context.Context, root rootfs.Root) (*deps.Installed, error) {
	settings, err := readSettings(root)
	if err != nil {
		return nil, err
	}
	data, err := ReadStatus(root)
	if err != nil {
		return nil, words.Errorf("cannot read %s: %w", StatusFile, words.Cause(err))
	}
	text, _ := textfile.Decode(data)
	installed, err := parseStatus(strings.NewReader(text), settings)
	if err != nil {
		return nil, words.Errorf("cannot read %s: %w", StatusFile, err)
	}
	return installed, nil
}

// ReadStatus returns the bytes of the status file.
func ReadStatus(fsys fs.FS) ([]byte, error) {
	return textfile.ReadRaw(fsys, StatusFile, deps.MaxInstalledSize)
}

// HalfDone calls found with each package of a status file that is neither installed nor removed.
// It leaves out pending triggers, which the next install runs by itself.
func HalfDone(status []byte, found func(name, state string)) {
	for stanza := range deb822.Stanzas(status) {
		var e entry
		_ = stanza.EachField(e.set) // StatusDamage reports a bad line
		for _, state := range []string{"reinstreq", "half-installed", "unpacked", "half-configured"} {
			if slices.Contains(strings.Fields(string(e.status)), state) {
				found(string(e.name), state)
				break
			}
		}
	}
}

func parseStatus(r io.Reader, settings deps.Settings) (*deps.Installed, error) {
	var packages []*deps.Package
	err := deb822.Read(r, func(stanza deb822.Stanza) error {
		var e entry
		if err := stanza.EachField(e.set); err != nil {
			return err
		}
		status := strings.Fields(string(e.status))
		if len(status) != 3 {
			return words.Errorf("the entry of %.80q has no valid Status", e.name)
		}
		held := status[0] == "hold"
		removed := status[2] == "not-installed" || status[2] == "config-files"
		if removed && !e.repeated {
			if held {
				settings.Holds = append(settings.Holds, deps.Step{Name: string(e.name), Arch: string(e.arch)})
			}
			return nil
		}
		p, err := e.toPackage()
		if err != nil {
			return err
		}
		if len(packages) == deps.MaxInstalled {
			return words.Errorf("more than %d packages are installed", deps.MaxInstalled)
		}
		p.Held = held
		packages = append(packages, p)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return deps.NewInstalled(osdetect.Debian, packages, settings)
}
