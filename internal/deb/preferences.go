package deb

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deb/aptconf"
	"github.com/gapready/gapready/internal/deps"
)

const preferences = "/etc/apt/preferences"

func readSettings(root rootfs.Root) (settings deps.Settings, err error) {
	parts, err := aptconf.Parts(root, preferences+".d", ".pref")
	if err != nil {
		return settings, err
	}
	for _, name := range append([]string{preferences}, parts...) {
		text, err := textfile.Read(root, name)
		if err == nil {
			settings.Pins, err = appendPins(settings.Pins, text)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return settings, fmt.Errorf("cannot read %s: %w", name, words.Cause(err))
		}
	}
	conf, err := aptconf.Read(root)
	settings.DefaultRelease, settings.NoRecommends = conf.Settings["apt::default-release"].Value, !conf.Bool("apt::install-recommends", true)
	return settings, err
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
