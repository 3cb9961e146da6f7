package files

import (
	"bufio"
	"context"
	"crypto"
	_ "crypto/md5"  //nolint:gosec // the installer chooses the algorithm
	_ "crypto/sha1" //nolint:gosec // the installer chooses the algorithm
	_ "crypto/sha256"
	_ "crypto/sha512"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"strings"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/need"
)

// Cache is the place of the files that an installer takes from this machine instead of downloading them.
type Cache struct {
	// Paths has the absolute path of each such file, by its At.
	Paths map[string]string
	// Deep has the files read to compare their checksums.
	Deep bool
}

// Compare looks for the files.
func (c Cache) Compare(_ context.Context, needs []need.Need) []need.Gap {
	return parallel.Map(parallel.Cores(), needs, func(wanted need.Need) need.Gap {
		path, isCached := c.Paths[wanted.At]
		if wanted.Kind != need.File || !isCached {
			return need.Gap{}
		}
		gap, err := c.compare(wanted, path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return wanted.Missing(need.Absent, "")
		case err != nil:
			return wanted.Unchecked(need.Unreadable, words.Sprintf("cannot read %s: %v", path, words.Cause(err)))
		}
		return gap
	})
}

func (c Cache) compare(wanted need.Need, path string) (need.Gap, error) {
	file, err := rootfs.Open(path)
	if err != nil {
		return need.Gap{}, err
	}
	defer file.Close()
	return compareContent(wanted, file, c.Deep)
}

var checksumAlgorithms = map[string]crypto.Hash{
	"md5": crypto.MD5, "sha1": crypto.SHA1, "sha224": crypto.SHA224, "sha256": crypto.SHA256, "sha384": crypto.SHA384, "sha512": crypto.SHA512,
}

// compareContent says whether content is the wanted file. Unless deep is set, it reads only the start.
func compareContent(wanted need.Need, content io.Reader, deep bool) (need.Gap, error) {
	buffered := bufio.NewReaderSize(content, 256<<10)
	start, err := buffered.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return need.Gap{}, err
	}
	name, expected, _ := strings.Cut(wanted.Checksum, ":")
	algorithm, isKnown := checksumAlgorithms[name]
	switch {
	case len(start) == 0:
		return wanted.Missing(need.Damaged, words.Sprintf("the file is empty")), nil
	case strings.HasPrefix(http.DetectContentType(start), "text/html"):
		return wanted.Missing(need.Damaged, words.Sprintf("the file is a web page")), nil
	case wanted.Checksum == "":
		return wanted.Found(), nil
	case !isKnown || strings.Contains(expected, "://"):
		return wanted.Unchecked(need.Unreadable, words.Sprintf("gapready cannot compare this kind of checksum")), nil
	case !deep:
		return wanted.Unchecked(need.NotHashed, ""), nil
	}
	sum := algorithm.New()
	size, err := buffered.WriteTo(sum)
	if err != nil {
		return need.Gap{}, err
	}
	gap := wanted.Found()
	if found := hex.EncodeToString(sum.Sum(nil)); !strings.EqualFold(found, strings.TrimSpace(expected)) {
		gap = wanted.Missing(need.WrongChecksum, words.Sprintf("its %s checksum is %s, not %s", name, found, expected))
	}
	gap.Size = size
	return gap, nil
}
