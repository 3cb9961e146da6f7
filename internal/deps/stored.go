package deps

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/gapready/gapready/internal/base/decompress"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/osdetect"
)

// storedInstalled is the form in facts files. Every kernel provides 15,000 symbols and any file can be
// a dependency, so the whole set is megabytes: it is stored compressed, beside a list for people to read.
type storedInstalled struct {
	Family   osdetect.Family `json:"family"`
	Packages []string        `json:"packages"`
	// Details is installedContent, compressed with zstd.
	Details []byte `json:"details"`
}

type installedContent struct {
	Packages []*Package `json:"packages"`
	Settings Settings   `json:"settings"`
}

var compressor = sync.OnceValues(func() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
})

// MarshalJSON gives the same bytes for equal sets.
func (in *Installed) MarshalJSON() ([]byte, error) {
	content, err := json.Marshal(installedContent{in.packages, in.settings})
	if err != nil {
		return nil, err
	}
	encoder, err := compressor()
	if err != nil {
		return nil, err
	}
	return json.Marshal(storedInstalled{in.family, in.listing(), encoder.EncodeAll(content, nil)})
}

func (in *Installed) listing() []string {
	lines := make([]string, len(in.packages))
	for i, p := range in.packages {
		lines[i] = strings.ToValidUTF8(p.String()+" "+p.Arch, "\ufffd")
	}
	return lines
}

// UnmarshalJSON implements json.Unmarshaler.
func (in *Installed) UnmarshalJSON(data []byte) error {
	decoded, err := decodeInstalled(data)
	if err != nil {
		return words.Errorf("cannot read the installed packages: %w", err)
	}
	*in = *decoded
	return nil
}

func decodeInstalled(data []byte) (*Installed, error) {
	var stored storedInstalled
	if err := decodeStrictly(data, &stored); err != nil {
		return nil, err
	}
	text, err := decompress.ReadAll(bytes.NewReader(stored.Details), MaxInstalledSize)
	if err != nil {
		return nil, words.Errorf("details: %w", err)
	}
	// Decoding costs a whole Package for each "{}", so their number is checked first.
	if bytes.Count(text, []byte("{")) > 4*MaxInstalled {
		return nil, words.Errorf("more than %d packages are installed", MaxInstalled)
	}
	var content installedContent
	if err := decodeStrictly(text, &content); err != nil {
		return nil, words.Errorf("details: %w", err)
	}
	in, err := NewInstalled(stored.Family, content.Packages, content.Settings)
	if err == nil && !slices.Equal(in.listing(), stored.Packages) {
		return nil, words.Errorf("the list of packages does not match its details; gather the facts again instead of editing them")
	}
	return in, err
}

// decodeStrictly refuses a field that it does not know, since that field might change the verdict.
func decodeStrictly(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}
