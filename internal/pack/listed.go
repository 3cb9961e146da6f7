package pack

import (
	"io"
	"path"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
)

// Listed is a package file that was already checked against an index, so that a Debian package need not be unpacked.
type Listed struct {
	// Label names it in messages.
	Label string
	Size  int64
	// Checksum is the index's, such as "sha256:1f…". One of that kind is compared again.
	Checksum string
	Open     func() (io.ReadCloser, error)
}

func (s *sources) addListed(file Listed) {
	in := input{label: file.Label, base: path.Base(file.Label), size: file.Size, open: file.Open, vouched: true}
	if sum, isSHA256 := strings.CutPrefix(file.Checksum, "sha256:"); isSHA256 {
		in.listed = listing{in.base: {strings.ToLower(sum)}}
	}
	s.inputs = append(s.inputs, in)
}

func (s *sources) addModules(text []byte) {
	if err := s.carried.addModules(text); err != nil {
		s.problems = append(s.problems, words.Sprintf("cannot read the module metadata: %v", err))
	}
}
