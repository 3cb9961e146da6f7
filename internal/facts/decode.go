package facts

import (
	"crypto/sha256"
	"encoding/json"
	"strings"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
)

// MaxFileSize bounds a facts file. A workstation with 5,000 packages stays far below it.
const MaxFileSize = 128 << 20

// maxValues bounds the decoder's memory, since three bytes of JSON can stand for a large struct.
// An installed package is one value.
const maxValues = 1_000_000

// Decoder reads facts files. Nodes with the same installed set share one copy of it.
// The zero value is ready; it is not safe for concurrent use.
type Decoder struct {
	sets map[[sha256.Size]byte]*deps.Installed
}

// Decode reads one facts file, also one that passed through Windows.
func (d *Decoder) Decode(data []byte) (*Node, error) {
	text, _ := textfile.Decode(data)
	if strings.TrimSpace(text) == "" {
		return nil, words.Errorf("the file is empty")
	}
	if strings.Count(text, ",") > maxValues {
		return nil, words.Errorf("%w: the limit is %d values", textfile.ErrTooLarge, maxValues)
	}
	var file struct {
		Node
		Installed json.RawMessage `json:"installed"`
	}
	// A field of the wrong type does not stop the decoding, so a newer schema is named whatever it changed.
	err := json.Unmarshal([]byte(text), &file)
	node := file.Node
	namesSystem := node.OS.ID != "" || node.OSError != "" || node.Unreachable != ""
	describesSystem := node.OS.Series != "" && node.OS.Family != "" && node.OS.Arch != ""
	switch {
	case node.Schema > Schema:
		return nil, words.Errorf("it has schema %d, and this gapready reads up to %d; use a newer one", node.Schema, Schema)
	case err != nil:
		return nil, words.Errorf("it is damaged, or not from `gapready facts`: %w", err)
	case node.Schema < 1 || node.Name == "" || !namesSystem:
		return nil, words.Errorf("it has no schema, name or os, so it is not from `gapready facts`")
	case node.OS.Supported && !describesSystem:
		return nil, words.Errorf("it is damaged: os has no series, family or arch")
	}
	if node.Installed, err = d.installed(file.Installed); err != nil {
		return nil, words.Errorf("its installed packages are damaged: %w", err)
	}
	if node.Installed == nil && node.InstalledError == "" {
		node.InstalledError = words.Sprintf("the facts file lists no installed packages")
	}
	return &node, nil
}

func (d *Decoder) installed(raw json.RawMessage) (*deps.Installed, error) {
	key := sha256.Sum256(raw)
	set, seen := d.sets[key]
	if seen || raw == nil {
		return set, nil
	}
	if err := json.Unmarshal(raw, &set); err != nil {
		return nil, err
	}
	if d.sets == nil {
		d.sets = map[[sha256.Size]byte]*deps.Installed{}
	}
	d.sets[key] = set
	return set, nil
}
