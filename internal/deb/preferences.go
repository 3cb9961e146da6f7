package deb

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/rootfs"
	"github.com/gapready/gapready/internal/textfile"
	"github.com/gapready/gapready/internal/words"
)

const (
	preferences = "/etc/apt/preferences"
	aptConf     = "/etc/apt/apt.conf"
)

func readSettings(root rootfs.Root) (settings deps.Settings, err error) {
	addPins := func(text string) (err error) {
		settings.Pins, err = appendPins(settings.Pins, text)
		return err
	}
	options := map[string]string{}
	addOptions := func(text string) error {
		parseConf(text, options)
		return nil
	}
	err = cmp.Or(readPart(root, preferences, addPins), readParts(root, preferences+".d", ".pref", addPins),
		readParts(root, aptConf+".d", ".conf", addOptions), readPart(root, aptConf, addOptions))
	settings.DefaultRelease, settings.NoRecommends = options["apt::default-release"], isOff(options["apt::install-recommends"])
	return settings, err
}

// readParts reads the files that apt does in one of its folders: those with this extension, or with none.
func readParts(root rootfs.Root, dir, extension string, use func(text string) error) error {
	entries, err := root.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot read %s: %w", dir, words.Cause(err))
	}
	for _, entry := range entries {
		if ext := path.Ext(entry.Name()); !entry.IsDir() && (ext == "" || ext == extension) && !strings.HasSuffix(entry.Name(), "~") {
			if err := readPart(root, dir+"/"+entry.Name(), use); err != nil {
				return err
			}
		}
	}
	return nil
}

func readPart(root rootfs.Root, name string, use func(text string) error) error {
	text, err := textfile.Read(root, name)
	if err == nil {
		err = use(text)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot read %s: %w", name, words.Cause(err))
	}
	return nil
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
