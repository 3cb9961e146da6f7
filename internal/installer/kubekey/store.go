package kubekey

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

// store is the work folder as it will be when the install reads it: with the artifact over it, if that is still packed.
type store struct {
	dir    string
	packed *tarball
}

// contents is what reading a file found.
type contents struct {
	size     int64
	sha256   string
	builtFor string
	fault    facts.Fault
}

func (s store) member(name string) *member {
	if s.packed == nil {
		return nil
	}
	return s.packed.members[name]
}

func (s store) size(name string) (int64, error) {
	if found := s.member(name); found != nil {
		return found.size, nil
	}
	info, err := os.Stat(filepath.Join(s.dir, name))
	if err != nil {
		return 0, err
	}
	if !info.Mode().IsRegular() {
		return 0, words.Errorf("it is not a file")
	}
	return info.Size(), nil
}

// document returns the text of an index or a manifest.
func (s store) document(name string) ([]byte, error) {
	found := s.member(name)
	if found == nil {
		return textfile.ReadRaw(rootfs.Live, filepath.Join(s.dir, name), maxDocument)
	}
	if found.size > maxDocument {
		return nil, &limitError{words.Sprintf("it is larger than %s, which is the limit", words.Size(maxDocument))}
	}
	return found.document, nil
}

// glob returns the sorted names that match.
func (s store) glob(pattern string) []string {
	names, _ := fs.Glob(os.DirFS(s.dir), pattern) // the patterns are well formed
	if s.packed != nil {
		for name := range s.packed.members {
			if matches, _ := path.Match(pattern, name); matches {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// readAll reads files on all cores. Those that are still packed were read on the way through the tarball.
func (s store) readAll(ctx context.Context, meter Meter, title string, names []string, read func(string, io.Reader, []byte) (contents, error)) []contents {
	var total int64
	for _, name := range names {
		if size, err := s.size(name); err == nil && s.member(name) == nil {
			total += size
		}
	}
	add, finish := meter(title, total)
	defer finish()
	return parallel.MapWith(parallel.Cores(), names, func() func(string) contents {
		buffer := make([]byte, bufferSize)
		return func(name string) contents {
			if found := s.member(name); found != nil {
				return found.contents
			}
			file, err := rootfs.Open(filepath.Join(s.dir, name))
			if err != nil {
				return contents{fault: faultOf(err)}
			}
			defer file.Close()
			found, err := read(name, watched{ctx, file, add}, buffer)
			if err != nil {
				return contents{fault: faultOf(err)}
			}
			return found
		}
	})
}

// faultOf tells what an error from opening or reading a file means.
func faultOf(err error) facts.Fault {
	if errors.Is(err, fs.ErrNotExist) {
		return facts.Fault{State: facts.Absent, Cause: words.Sprintf("it does not exist")}
	}
	return facts.Fault{State: facts.Unreadable, Cause: words.Cause(err).Error()}
}

func sha256Of(source io.Reader, buffer []byte) (string, error) {
	hash := sha256.New()
	_, err := io.CopyBuffer(hash, source, buffer)
	return hex.EncodeToString(hash.Sum(nil)), err
}

func sha256Text(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
