package pack

import (
	"bytes"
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

// isIndexFile says whether name is a part of a source's own index.
func isIndexFile(name string) bool {
	if isPackageName(name) {
		return false
	}
	return inRepodata(name) || isPackagesIndex(name) || isRelease(name)
}

func inRepodata(name string) bool { return path.Base(path.Dir(name)) == "repodata" }

func isPackagesIndex(name string) bool {
	stem, _, _ := strings.Cut(path.Base(name), ".")
	return stem == "Packages"
}

func isRelease(name string) bool {
	return slices.Contains([]string{"Release", "InRelease", "Release.gpg"}, path.Base(name))
}

// addIndex takes what is worth keeping from a file of a source's own index.
// A damaged index stops nothing, since a new index is the cure for it.
func (s *sources) addIndex(t tree, name string) {
	switch {
	case inRepodata(name) && path.Base(name) == "repomd.xml":
		s.addYumIndex(t, name)
	case isPackagesIndex(name):
		t.addListed(name, deb.ReadPackages)
	case isRelease(name):
		s.addReleaseDate(t, name)
	}
}

func (s *sources) addYumIndex(t tree, name string) {
	files, err := repo.ReadRepomd(t, name)
	if err != nil {
		s.notes = append(s.notes, words.Sprintf("Kept no groups or modules from %s: %v.", t.prefix+name, words.Cause(err)))
	}
	top := path.Dir(path.Dir(name))
	var groups, modules []rpm.IndexFile
	for _, file := range files {
		file.Path = path.Join(top, file.Path)
		switch file.Kind {
		case "primary":
			t.addListed(file.Path, rpm.ReadPrimary)
		case "group", "group_gz", "group_xz", "group_bz2":
			groups = append(groups, file)
		case "modules":
			modules = append(modules, file)
		}
	}
	if label, err := t.keepFirst(groups, s.carried.addGroups); err != nil {
		s.notes = append(s.notes, words.Sprintf("Could not keep the groups in %s: %v.", label, words.Cause(err)))
	}
	if label, err := t.keepFirst(modules, s.carried.addModules); err != nil {
		s.notes = append(s.notes, words.Sprintf("Could not keep the modules in %s: %v.", label, words.Cause(err)))
	}
}

// keepFirst passes to add the first readable one of the files that hold one thing in several forms.
// If none is readable, it returns the label and the fault of the last.
func (t tree) keepFirst(forms []rpm.IndexFile, add func([]byte) error) (label string, err error) {
	for _, file := range forms {
		label = t.prefix + file.Path
		var text []byte
		text, err = t.expand(file.Path, file.Checksum)
		if err == nil {
			err = add(text)
		}
		if err == nil {
			break
		}
	}
	return label, err
}

func (t tree) expand(name, checksum string) ([]byte, error) {
	if !fs.ValidPath(name) {
		return nil, words.Errorf("it is outside the source")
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
	if t.use == indexOnly || !fs.ValidPath(name) {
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
	type entry struct{ base, sum string }
	var entries []entry
	err = read(text, func(p *deps.Package) error {
		if len(entries) == maxInputs {
			return textfile.ErrTooLarge
		}
		if sum, isSHA256 := strings.CutPrefix(p.Checksum, "sha256:"); isSHA256 {
			entries = append(entries, entry{strings.Clone(path.Base(p.Path)), strings.Clone(strings.ToLower(sum))})
		}
		return nil
	})
	if err != nil {
		return
	}
	for _, e := range entries {
		t.listed.add(e.base, e.sum)
	}
}

func (l listing) add(base, sum string) {
	full := len(l) >= maxInputs || len(l[base]) >= maxNamesakes
	if !full && !slices.Contains(l[base], sum) {
		l[base] = append(l[base], sum)
	}
}

func (s *sources) addReleaseDate(t tree, name string) {
	text, _ := textfile.Read(t, name) // apt cannot have kept the date of a file that cannot be read
	for line := range strings.Lines(text) {
		value, isDate := strings.CutPrefix(strings.TrimSpace(line), "Date:")
		if !isDate {
			continue
		}
		for _, layout := range []string{"Mon, 2 Jan 2006 15:04:05 -0700", "Mon, 2 Jan 2006 15:04:05 MST"} {
			date, err := time.Parse(layout, strings.TrimSpace(value))
			if err == nil && date.After(s.carried.released) {
				s.carried.released = date
			}
		}
	}
}
