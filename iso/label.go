package iso

import (
	"strings"

	"github.com/gapready/gapready/internal/base/rootfs"
)

// Label returns the volume name of the image at path, even if the rest is damaged. It is empty for any other file.
func Label(path string) string {
	const labelAt = 40
	file, err := rootfs.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	descriptor := make([]byte, labelAt+maxLabel)
	if _, err := file.ReadAt(descriptor, descriptorStart); err != nil || !hasAt(descriptor, 0, "\x01CD001") {
		return ""
	}
	return strings.TrimRight(string(descriptor[labelAt:]), " \x00")
}
