package deb

import (
	"bytes"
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

const preferences = "/etc/apt/preferences"

// readPins returns the pins that hold for any source, in apt's order. Those for one release or origin are left out.
func readPins(root rootfs.Root) ([]deps.Pin, error) {
	names := []string{preferences}
	entries, err := root.ReadDir(preferences + ".d")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read %s.d: %w", preferences, words.Cause(err))
	}
	for _, entry := range entries {
		if ext := path.Ext(entry.Name()); !entry.IsDir() && (ext == "" || ext == ".pref") && !strings.HasSuffix(entry.Name(), "~") {
			names = append(names, preferences+".d/"+entry.Name())
		}
	}
	var pins []deps.Pin
	for _, name := range names {
		text, err := textfile.Read(root, name)
		if err == nil {
			pins, err = appendPins(pins, text)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("cannot read %s: %w", name, words.Cause(err))
		}
	}
	return pins, nil
}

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
