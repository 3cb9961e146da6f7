package gather

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"hash"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

// algorithm is a kind of sum that vendors publish for an ISO.
type algorithm struct {
	name string
	// word is in the names of its files.
	word   string
	digits int
	new    func() hash.Hash
}

// algorithms has first the one to take when an ISO has sums of several kinds.
var algorithms = []algorithm{
	{"SHA-256", "sha256", 64, sha256.New},
	{"SHA-512", "sha512", 128, sha512.New},
	{"SHA-1", "sha1", 40, sha1.New},
	{"MD5", "md5", 32, md5.New},
}

// claim is what one file of sums says of an ISO. Any of its sums will do: a list may have that name in several folders.
type claim struct {
	file string
	sums []string
}

// sumSearch finds what the files beside an ISO, and above it in the bundle, say of its sum.
type sumSearch struct {
	claims []claim
	// unread is a file that may hold a sum of the ISO, and that could not be read or understood.
	unread *facts.Sum
}

// findSums searches for the checksum files of an ISO. paths are the ISO's own and those of the links to it, and top is the top of
// the bundle.
func findSums(ctx context.Context, paths []string, top string) sumSearch {
	var search sumSearch
	for _, file := range paths {
		for dir := filepath.Dir(file); ; dir = filepath.Dir(dir) {
			name, _ := filepath.Rel(dir, file) // both are absolute
			search.folder(stall.FS(ctx, folderFS(dir)), dir, name)
			if dir == top || !facts.Within(dir, top) {
				break
			}
		}
	}
	return search
}

// folder reads the files of sums in one folder. iso is the ISO's path from there.
func (s *sumSearch) folder(files fs.FS, dir, iso string) {
	entries, err := fs.ReadDir(files, ".")
	if err != nil {
		s.fail(dir, err)
	}
	for _, entry := range entries {
		stem, isSums := sumsStem(entry.Name())
		if entry.IsDir() || !isSums {
			continue
		}
		isOwn := strings.EqualFold(stem+".iso", iso) || strings.EqualFold(stem, iso)
		text, err := textfile.Read(files, entry.Name())
		if err == nil && strings.TrimSpace(text) == "" {
			err = words.Errorf("the file is empty")
		}
		switch {
		case err == nil:
			s.read(entry.Name(), text, iso, isOwn)
		case isOwn || !isNamedAfterAnother(stem, entries):
			s.fail(entry.Name(), err)
		}
	}
}

func (s *sumSearch) read(file, text, iso string, isOwn bool) {
	listed, other := parseSums(text)
	sums := sumsOf(listed, iso)
	if sums == nil && isOwn && len(listed) == 1 { // the two were renamed together
		sums = []string{listed[0].sum}
	}
	mentionsISO := func(line string) bool { return strings.Contains(line, path.Base(iso)) }
	switch {
	case sums != nil:
		s.claims = append(s.claims, claim{file, sums})
	case isOwn || slices.ContainsFunc(other, mentionsISO):
		s.fail(file, words.Errorf("the file holds no SHA-256, SHA-512, SHA-1 or MD5 checksum for the ISO"))
	}
}

func (s *sumSearch) fail(file string, err error) {
	s.unread = cmp.Or(s.unread, &facts.Sum{File: file, Fault: unreadable(err)})
}

// best returns the algorithm to hash the ISO with, and the claims of that kind. One pass over a DVD is enough.
func (s *sumSearch) best() (algorithm, []claim) {
	for _, kind := range algorithms {
		var claims []claim
		for _, c := range s.claims {
			sums := slices.DeleteFunc(slices.Clone(c.sums), func(sum string) bool { return len(sum) != kind.digits })
			if len(sums) > 0 {
				claims = append(claims, claim{c.file, sums})
			}
		}
		if claims != nil {
			return kind, claims
		}
	}
	return algorithm{}, nil
}

// compareSum hashes an ISO, and returns the first claim that it does not meet, or else the first of all.
func compareSum(ctx context.Context, iso string, kind algorithm, claims []claim, add func(int64)) *facts.Sum {
	found, err := hashFile(ctx, iso, kind.new(), add)
	if err != nil {
		return &facts.Sum{File: claims[0].file, Fault: unreadable(err)}
	}
	for _, c := range claims {
		if !slices.Contains(c.sums, found) {
			cause := words.Sprintf("its %s is %s, not %s", kind.name, found, c.sums[0])
			return &facts.Sum{File: c.file, Fault: facts.Fault{State: facts.Damaged, Cause: cause}}
		}
	}
	return &facts.Sum{File: claims[0].file}
}

// notSums end the names of signatures, scripts and archives, which may have "sha256" or "md5" in them too.
var notSums = []string{".gpg", ".sig", ".sign", ".sh", ".py", ".bat", ".exe", ".iso", ".rpm", ".deb", ".whl", ".tar", ".gz", ".tgz", ".zip"}

// sumsStem says whether a name is that of a file of sums, and what the file is named after: "dvd" for dvd.iso.sha256.
func sumsStem(name string) (stem string, isSums bool) {
	name = strings.ToLower(name)
	if slices.Contains(notSums, path.Ext(name)) || strings.HasPrefix(name, ".") {
		return "", false
	}
	markers := []string{"checksum"}
	for _, kind := range algorithms {
		markers = append(markers, kind.word)
	}
	for _, marker := range markers {
		if before, _, found := strings.Cut(name, marker); found {
			return strings.TrimSuffix(strings.TrimRight(before, ".-_"), ".iso"), true
		}
	}
	return "", false
}

func isNamedAfterAnother(stem string, entries []fs.DirEntry) bool {
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return strings.EqualFold(entry.Name(), stem) || strings.EqualFold(entry.Name(), stem+".iso")
	})
}

// listedSum is one line of a file of sums. The name is empty for a bare sum.
type listedSum struct{ name, sum string }

// parseSums reads the lines of sha256sum and its kin, with or without --tag, those of openssl dgst, and bare sums.
// other has the lines that are none of these, and no comment.
func parseSums(text string) (listed []listedSum, other []string) {
	plain := regexp.MustCompile(`^\\?([[:xdigit:]]+)(?:[ \t]+\*?(.*))?$`)
	tagged := regexp.MustCompile(`^\\?(?i:SHA2?-?(?:256|512)|SHA-?1|MD5) ?\((.*)\) ?= ?([[:xdigit:]]+)$`)
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		var name, sum string
		if match := plain.FindStringSubmatch(line); match != nil {
			sum = match[1]
			name = match[2]
		} else if match := tagged.FindStringSubmatch(line); match != nil {
			name = match[1]
			sum = match[2]
		}
		switch {
		case slices.ContainsFunc(algorithms, func(kind algorithm) bool { return len(sum) == kind.digits }):
			listed = append(listed, listedSum{path.Clean(strings.ReplaceAll(name, `\`, "/")), strings.ToLower(sum)})
		case !strings.HasPrefix(line, "#"):
			other = append(other, line)
		}
	}
	return listed, other
}

// sumsOf returns the sums listed for a path. Failing that, a list beside the ISO may have been made from another folder.
func sumsOf(listed []listedSum, iso string) []string {
	var exact, byEnding []string
	for _, line := range listed {
		switch {
		case line.name == iso:
			exact = append(exact, line.sum)
		case strings.HasSuffix(line.name, "/"+iso):
			byEnding = append(byEnding, line.sum)
		}
	}
	if exact != nil {
		return exact
	}
	return byEnding
}
