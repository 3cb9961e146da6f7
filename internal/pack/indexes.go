package pack

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/decompress"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deb"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/repo"
	"github.com/gapready/gapready/internal/rpm"
)

// maxCarriedSize bounds one file of groups or module metadata.
const maxCarriedSize = rpm.MaxModulesSize

// maxNamesakes bounds the different files of one name in a source's indexes.
const maxNamesakes = 100

// addIndex takes what is worth keeping from a file of a source's own index, and says whether name is one.
// A damaged index stops nothing, since a new index is the cure for it.
func (s *sources) addIndex(t tree, name string) bool {
	dir, base := path.Split(name)
	switch stem, _, _ := strings.Cut(base, "."); {
	case isPackageName(name):
		return false
	case path.Base(dir) == "repodata":
		if base == "repomd.xml" {
			s.addYumIndex(t, name)
		}
	case stem == "Packages":
		t.addListed(name, deb.ReadPackages)
	case base == "Release" || base == "InRelease" || base == "Release.gpg":
		s.addReleaseDate(t, name)
	default:
		return false
	}
	return true
}

func (s *sources) addYumIndex(t tree, name string) {
	text, err := textfile.ReadRaw(t, name, textfile.MaxConfigSize)
	var files []rpm.IndexFile
	if err == nil {
		files, err = rpm.ParseRepomd(text)
	}
	if err != nil {
		s.notes = append(s.notes, fmt.Sprintf("Kept no groups or modules from %s%s: %v.", t.prefix, name, words.Cause(err)))
	}
	top := path.Dir(path.Dir(name))
	for _, file := range files {
		if file.Kind == "primary" {
			t.addListed(path.Join(top, file.Path), rpm.ReadPrimary)
		}
	}
	s.keep(t, top, files, "groups", s.carried.addGroups, "group", "group_gz", "group_xz", "group_bz2")
	s.keep(t, top, files, "modules", s.carried.addModules, "modules")
}

// keep passes to add the first readable one of the files that hold one thing in several forms.
func (s *sources) keep(t tree, top string, files []rpm.IndexFile, what string, add func([]byte) error, kinds ...string) {
	var note []string
	for _, file := range files {
		if !slices.Contains(kinds, file.Kind) {
			continue
		}
		name := path.Join(top, file.Path)
		text, err := t.expand(name, file.Checksum)
		if err == nil {
			if err = add(text); err == nil {
				return
			}
		}
		note = []string{fmt.Sprintf("Could not keep the %s in %s%s: %v.", what, t.prefix, name, words.Cause(err))}
	}
	s.notes = append(s.notes, note...)
}

func (t tree) expand(name, checksum string) ([]byte, error) {
	if !fs.ValidPath(name) {
		return nil, errors.New("it is outside the source")
	}
	data, err := textfile.ReadRaw(t, name, maxCarriedSize)
	if err != nil {
		return nil, err
	}
	if err := repo.CheckSum(data, checksum); err != nil {
		return nil, err
	}
	return decompress.ReadAll(bytes.NewReader(data), maxCarriedSize)
}

// listing has the SHA-256 sums that a source's indexes give for each file name.
type listing map[string][]string

// addListed takes nothing from a damaged index: a package that is not listed is checked by its own checksums.
func (t tree) addListed(name string, read func(io.Reader, func(*deps.Package) error) error) {
	if !fs.ValidPath(name) {
		return
	}
	file, err := t.Open(name)
	if err != nil {
		return
	}
	defer file.Close()
	text, err := decompress.NewReader(file, repo.MaxIndexSize)
	if err != nil {
		return
	}
	defer text.Close()
	var found [][2]string
	err = read(text, func(p *deps.Package) error {
		if len(found) == maxInputs {
			return textfile.ErrTooLarge
		}
		if sum, isSHA256 := strings.CutPrefix(p.Checksum, "sha256:"); isSHA256 {
			found = append(found, [2]string{strings.Clone(path.Base(p.Path)), strings.Clone(strings.ToLower(sum))})
		}
		return nil
	})
	for _, file := range found {
		if base, sum := file[0], file[1]; err == nil && len(t.listed) < maxInputs && len(t.listed[base]) < maxNamesakes && !slices.Contains(t.listed[base], sum) {
			t.listed[base] = append(t.listed[base], sum)
		}
	}
}

func (s *sources) addReleaseDate(t tree, name string) {
	text, _ := textfile.Read(t, name) // apt cannot have kept the date of a file that cannot be read
	for line := range strings.Lines(text) {
		value, found := strings.CutPrefix(strings.TrimSpace(line), "Date:")
		for _, layout := range []string{"Mon, 2 Jan 2006 15:04:05 -0700", "Mon, 2 Jan 2006 15:04:05 MST"} {
			if date, err := time.Parse(layout, strings.TrimSpace(value)); found && err == nil && date.After(s.carried.released) {
				s.carried.released = date
			}
		}
	}
}
