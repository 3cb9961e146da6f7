package netaddr

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

// installer is the content of the INSTALLER file, which tells pip and us who put the module there.
const installer = "gapready\n"

// unpack reads the wheel or sdist of that file name, and returns its version, its needs and the files to install.
func unpack(name string, data []byte) (facts.Copy, error) {
	wheel := strings.HasSuffix(strings.ToLower(name), ".whl")
	archive, err := readArchive(data, wheel)
	if err != nil {
		return facts.Copy{}, err
	}
	headers, _ := textfile.Decode(archive.metadata)
	headers, _, _ = strings.Cut(headers, "\n\n")
	version := regexp.MustCompile(`(?m)^Version: *(\d[0-9A-Za-z.]{0,30}) *$`).FindStringSubmatch(headers)
	switch {
	case len(archive.module["netaddr/__init__.py"]) == 0:
		return facts.Copy{}, words.Errorf("it holds no netaddr module")
	case version == nil:
		return facts.Copy{}, words.Errorf("its metadata gives no version")
	}
	found := facts.Copy{Version: version[1], Files: archive.module}
	needs := regexp.MustCompile(`(?m)^Requires-Python:.*>= *(\d+)\.(\d+)`).FindStringSubmatch(headers)
	if needs != nil {
		found.Needs[0], _ = strconv.Atoi(needs[1])
		found.Needs[1], _ = strconv.Atoi(needs[2])
	} else if wheel && strings.Contains(name, "-py3-") {
		found.Needs[0] = 3
	}
	info := "netaddr-" + found.Version + ".dist-info/"
	found.Files[info+"METADATA"] = archive.metadata
	found.Files[info+"INSTALLER"] = []byte(installer)
	found.Files[info+"RECORD"] = record(found.Files, info+"RECORD")
	return found, nil
}

// record lists the files for pip. The archive's own list is not used, since pip deletes whatever it names.
func record(files map[string][]byte, self string) []byte {
	var list []byte
	for _, name := range slices.Sorted(maps.Keys(files)) {
		sum := sha256.Sum256(files[name])
		list = fmt.Appendf(list, "%s,sha256=%s,%d\n", name, base64.RawURLEncoding.EncodeToString(sum[:]), len(files[name]))
	}
	return append(list, self+",,\n"...)
}

// Remains returns the paths of netaddr and its metadata in a site folder, and the version if we put it there.
func Remains(site string) (paths []string, ours string) {
	entries, _ := os.ReadDir(site)
	netaddrName := regexp.MustCompile(`^netaddr(?:\.py|-(\d[^-]*)(?:-py[\d.]+)?\.(?:dist|egg)-info)?$`)
	for _, entry := range entries {
		match := netaddrName.FindStringSubmatch(entry.Name())
		if match == nil {
			continue
		}
		path := filepath.Join(site, entry.Name())
		paths = append(paths, path)
		installedBy, _ := textfile.Read(rootfs.Live, filepath.Join(path, "INSTALLER"))
		if installedBy == installer {
			ours = match[1]
		}
	}
	return paths, ours
}
