package deb

import (
	"cmp"
	"io/fs"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/optional"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deb/aptconf"
	"github.com/gapready/gapready/internal/deb/deb822"
	"github.com/gapready/gapready/internal/deps"
)

const preferences = "/etc/apt/preferences"

func readSettings(fsys fs.FS) (deps.Settings, error) {
	var settings deps.Settings
	var failure error
	files := optional.KeepFirst(fsys, &failure)
	conf, err := aptconf.Read(fsys)
	names := aptconf.Parts(files, conf.Path("dir::etc::preferencesparts", preferences+".d"), ".pref")
	if main := conf.Path("dir::etc::preferences", preferences); main != "/dev/null" {
		names = append([]string{main}, names...)
	}
	for _, name := range names {
		pins, err := appendPins(settings.Pins, files.Text(name))
		files.OK(name, err)
		settings.Pins = pins
	}
	settings.DefaultRelease = conf.Settings["apt::default-release"].Value
	settings.NoRecommends = !conf.Bool("apt::install-recommends", true)
	return settings, cmp.Or(failure, err)
}

// appendPins adds the pins that hold for any source. Those for one release or origin are left out.
func appendPins(pins []deps.Pin, text string) ([]deps.Pin, error) {
	for stanza := range deb822.Stanzas([]byte(text)) {
		fields, err := stanza.Fields()
		if err != nil {
			return pins, err
		}
		kind, pattern, _ := strings.Cut(fields.Get("pin"), " ")
		pattern = strings.Trim(pattern, ` "`)
		if kind != "version" && pattern != "*" {
			continue
		}
		priority, err := strconv.Atoi(fields.Get("pin-priority"))
		if err != nil {
			return pins, words.Errorf("the pin of %.80q has no number for Pin-Priority", fields.Get("package"))
		}
		pins = append(pins, deps.Pin{Packages: strings.Fields(fields.Get("package")), Version: pattern, Priority: priority})
	}
	return pins, nil
}
