package files

import (
	"io"

	"github.com/gapready/gapready/internal/need"
)

// Examine compares some content with a need, as Compare would once it lay in the work folder.
func Examine(wanted need.Need, content io.Reader) need.Gap {
	folder := Folder{checksums: map[string]string{wanted.At: wanted.Checksum}}
	found, err := folder.examine(wanted.At, content, make([]byte, bufferSize))
	if err != nil {
		found.fault = FaultOf(err)
	}
	return found.compareWith(wanted)
}
