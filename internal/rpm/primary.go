package rpm

import (
	"bytes"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
)

// MaxPackageSize bounds the relations and files of one package. A kernel has 1 MiB.
const MaxPackageSize = 32 << 20

// MaxPackageTags bounds the tags of one package, and so their depth. A kernel has 30,000.
const MaxPackageTags = 2_000_000

// ReadPrimary calls visit with each package of primary.xml. Its Path is the location as written.
func ReadPrimary(r io.Reader, visit func(*deps.Package) error) error {
	p := primaryReader{tags: newTagReader(r), list: noList}
	declared, err := p.open()
	if err != nil {
		return err
	}
	count := 0
	for tags := 0; ; tags++ {
		if tags > MaxPackageTags {
			return words.Errorf("%w: a package has more than %d tags", textfile.ErrTooLarge, MaxPackageTags)
		}
		if err := p.tags.next(); err != nil {
			return err
		}
		switch string(p.tags.name) {
		case "rpm:entry":
			err = p.readEntry()
		case "/file":
			p.addFile(p.tags.content())
			err = p.checkSize(files)
		case "/package":
			count++
			tags = 0
			err = p.endPackage(visit)
		case "/metadata":
			if declared != "" && declared != strconv.Itoa(count) {
				return words.Errorf("it declares %.20s packages and holds %d", declared, count)
			}
			return p.tags.finish()
		default:
			p.readField()
		}
		if err != nil {
			return err
		}
	}
}

type primaryReader struct {
	builder
	tags *tagReader
	// list is the one that entries now go to, or noList among those that no manager follows.
	list int
}

// open reads up to the root element and returns the number of packages that it declares.
func (p *primaryReader) open() (string, error) {
	for {
		if err := p.tags.next(); err != nil {
			return "", err
		}
		switch name := p.tags.name; {
		case string(name) == "metadata":
			if bytes.HasSuffix(p.tags.attributes, []byte("/")) { // an empty repository
				p.tags.unread = []byte("</metadata>")
			}
			return p.tags.attribute("packages"), nil
		case !bytes.HasPrefix(name, []byte("?")) && !bytes.HasPrefix(name, []byte("!")):
			return "", words.Errorf("it is not a list of packages")
		}
	}
}

func (p *primaryReader) readField() {
	switch tags := p.tags; string(tags.name) {
	case "/name":
		p.pkg.Name = string(tags.content())
	case "/arch":
		p.pkg.Arch = string(tags.content())
	case "version":
		_, _, epoch, version, release := readVersioned(tags)
		p.pkg.Version = string(appendVersion(nil, epoch, version, release))
	case "checksum":
		p.pkg.Checksum = tags.attribute("type") + ":"
	case "/checksum":
		p.pkg.Checksum += string(tags.content())
	case "size":
		p.pkg.Size, _ = strconv.ParseInt(tags.attribute("package"), 10, 64) // the file is then of the wrong size
	case "location":
		p.pkg.Path = location(tags)
	case "/rpm:sourcerpm":
		p.pkg.Source = string(tags.content())
	case "rpm:provides":
		p.list = provides
	case "rpm:requires":
		p.list = requires
	case "rpm:conflicts":
		p.list = conflicts
	case "rpm:obsoletes":
		p.list = obsoletes
	case "rpm:recommends":
		p.list = recommends
	case "rpm:supplements":
		p.list = supplements
	case "/rpm:provides", "/rpm:requires", "/rpm:conflicts", "/rpm:obsoletes", "/rpm:recommends", "/rpm:supplements",
		"rpm:suggests", "rpm:enhances":
		p.list = noList
	}
}

// location puts xml:base in front, since the package manager then fetches from there and not from the image.
func location(tags *tagReader) string {
	var base, href string
	for key, value := tags.nextAttribute(); len(key) > 0; key, value = tags.nextAttribute() {
		if string(key) == "href" {
			href = string(unescape(value))
		} else if string(key) == "xml:base" && len(value) > 0 && !bytes.HasPrefix(value, []byte("media:")) {
			base = strings.TrimSuffix(string(unescape(value)), "/") + "/"
		}
	}
	return base + href
}

func (p *primaryReader) readEntry() error {
	if p.list == noList {
		return nil
	}
	name, operator, epoch, version, release := readVersioned(p.tags)
	p.addRelation(p.list, name, operator, epoch, version, release)
	for more := true; more; {
		more = p.readUsualEntry()
	}
	return p.checkSize(p.list)
}

// readUsualEntry takes the next entry if it is written as createrepo writes them. Entries are most of an index,
// and going tag by tag takes twice as long.
func (p *primaryReader) readUsualEntry() bool {
	rest := skipSpace(p.tags.unread)
	name, rest := cutValue(rest, `<rpm:entry name="`)
	if name == nil {
		return false
	}
	flags, rest := cutValue(rest, ` flags="`)
	epoch, rest := cutValue(rest, ` epoch="`)
	version, rest := cutValue(rest, ` ver="`)
	release, rest := cutValue(rest, ` rel="`)
	rest, closed := bytes.CutPrefix(skipSpace(rest), []byte("/>"))
	if !closed || bytes.IndexByte(p.tags.unread[:len(p.tags.unread)-len(rest)], '&') >= 0 {
		return false
	}
	p.addRelation(p.list, name, operatorOf(flags), epoch, version, release)
	p.tags.unread = rest
	return true
}

// cutValue takes an attribute from the start of text. Its second byte is compared first, as the quickest way to tell them apart.
func cutValue(text []byte, opening string) (value, rest []byte) {
	if len(text) > len(opening) && text[1] == opening[1] && string(text[:len(opening)]) == opening {
		if length := bytes.IndexByte(text[len(opening):], '"'); length >= 0 {
			return text[len(opening):][:length], text[len(opening)+length+1:]
		}
	}
	return nil, text
}

func skipSpace(text []byte) []byte {
	for len(text) > 0 && text[0] <= ' ' {
		text = text[1:]
	}
	return text
}

func (p *primaryReader) checkSize(list int) error {
	if len(p.lists[list]) > MaxPackageSize {
		return words.Errorf("the entry of %.80s is %w", p.pkg.Name, textfile.ErrTooLarge)
	}
	return nil
}

func readVersioned(tags *tagReader) (name []byte, operator string, epoch, version, release []byte) {
	for key, value := tags.nextAttribute(); len(key) > 0; key, value = tags.nextAttribute() {
		switch string(key) {
		case "name":
			name = unescape(value)
		case "flags":
			operator = operatorOf(value)
		case "epoch":
			epoch = value
		case "ver":
			version = unescape(value)
		case "rel":
			release = unescape(value)
		}
	}
	return name, operator, epoch, version, release
}

func operatorOf(flags []byte) string {
	switch string(flags) {
	case "EQ":
		return "="
	case "LT":
		return "<"
	case "LE":
		return "<="
	case "GT":
		return ">"
	case "GE":
		return ">="
	}
	return ""
}

func (p *primaryReader) endPackage(visit func(*deps.Package) error) error {
	pkg := p.finish()
	if slices.Contains([]string{pkg.Name, pkg.Version, pkg.Arch, pkg.Path}, "") {
		return words.Errorf("the entry of %.80q has no name, version, architecture or location", pkg.Name)
	}
	return visit(pkg)
}

// FindOwners searches filelists.xml for paths, and calls found with the name, version and architecture of each owner.
func FindOwners(r io.Reader, paths []string, found func(path string, owner deps.Package)) error {
	sought := make(map[string]bool, len(paths))
	for _, path := range paths {
		sought[path] = true
	}
	var owner deps.Package
	tags := newTagReader(r)
	for {
		if err := tags.next(); err != nil {
			return err
		}
		switch string(tags.name) {
		case "/file":
			if path := tags.content(); sought[string(path)] {
				found(string(path), owner)
			}
		case "package":
			all := tags.attributes
			owner.Name = tags.attribute("name")
			tags.attributes = all
			owner.Arch = tags.attribute("arch")
		case "version":
			_, _, epoch, version, release := readVersioned(tags)
			owner.Version = string(appendVersion(nil, epoch, version, release))
		case "filelists", "/filelists":
			if tags.name[0] == '/' || bytes.HasSuffix(tags.attributes, []byte("/")) {
				return tags.finish()
			}
		}
	}
}
