package deb

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/optional"
	"github.com/gapready/gapready/internal/deb/aptconf"
	"github.com/gapready/gapready/internal/deps"
)

const preferences = "/etc/apt/preferences"

func readSettings(fsys fs.FS) (deps.Settings, error) {
	var settings deps.Settings
	var failure error
	files := optional.KeepFirst(fsys, &failure)
	for _, name := range append([]string{preferences}, aptconf.Parts(files, preferences+".d", ".pref")...) {
		pins, err := appendPins(settings.Pins, files.Text(name))
		files.OK(name, err)
		settings.Pins = pins
	}
	conf, err := aptconf.Read(fsys)
	settings.DefaultRelease = conf.Settings["apt::default-release"].Value
	settings.NoRecommends = !conf.Bool("apt::install-recommends", true)
	return settings, cmp.Or(failure, err)
}

// appendPins adds the pins that hold for any source. Those for one release or origin are left out.
func appendPins(pins []deps.Pin, text string) ([]deps.Pin, error) {
	err := eachStanza(strings.NewReader(text), func(stanza []byte) error {
		fields, err := fieldsOf(stanza)
		kind, pattern, _ := strings.Cut(fields["pin"], " ")
		if pattern = strings.Trim(pattern, ` "`); err != nil || kind != "version" && pattern != "*" {
			return err
		}
		priority, err := strconv.Atoi(fields["pin-priority"])
		if err != nil {
			return fmt.Errorf("the pin of %.80q has no number for Pin-Priority", fields["package"])
		}
		pins = append(pins, deps.Pin{Packages: strings.Fields(fields["package"]), Version: pattern, Priority: priority})
		return nil
	})
	return pins, err
}

// fieldsOf maps the keys of a stanza, in lower case, to their values.
func fieldsOf(stanza []byte) (map[string]string, error) {
	fields := map[string]string{}
	return fields, eachField(stanza, func(key, value []byte) { fields[string(bytes.ToLower(key))] = string(value) })
}
