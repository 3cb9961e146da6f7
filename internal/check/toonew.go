package check

import (
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/choose"
	"github.com/gapready/gapready/internal/deps"
)

// tooNewLines says which of the install's packages the node's rpm cannot read, and what to do.
func tooNewLines(files []choose.TooNew) []string {
	var lines []string
	for _, file := range files {
		switch {
		case slices.Contains(file.Features, deps.FeatureZstd):
			lines = append(lines, words.Sprintf("the install needs %s, which is compressed with zstd; this node's rpm is too old to unpack it", file.Path))
		case slices.Contains(file.Features, deps.FeatureRich):
			lines = append(lines, words.Sprintf("the install needs %s, which has a rich dependency; this node's rpm is too old to read it", file.Path))
		default:
			lines = append(lines, words.Sprintf("the install needs %s, which needs %s; this node's rpm is too old for that", file.Path, strings.Join(file.Features, ", ")))
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return append(lines, words.Sprintf("Download the EL7 builds of these packages. Leave the present builds out of the new ISO, since yum installs the newest build."))
}
