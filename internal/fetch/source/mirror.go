package source

import (
	"cmp"
	"context"
	"encoding/xml"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/fetch/download"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/rpm/yumconf"
)

// maxMirrors bounds how many of a list are tried.
const maxMirrors = 6

// mirror is one copy of a repository: on a server, or in files.
type mirror struct {
	client  *web.Client
	address string
	files   fs.FS
	// secure says that what it gives cannot have been changed on the way.
	secure bool
	// repomdSums are the checksums that a metalink, itself secure, allows for repomd.xml.
	repomdSums []string
}

// read passes a file of the repository to use, more than once if a connection breaks.
func (m mirror) read(ctx context.Context, name string, use func(io.Reader) error) error {
	if !isInside(name) {
		return words.Errorf("%s is outside the repository", web.Redact(name))
	}
	name = cleanName(name)
	var err error
	if m.files != nil {
		err = readFile(ctx, m.files, name, use)
	} else {
		err = m.client.Read(ctx, web.Join(m.address, name), use)
	}
	if err != nil {
		return &fileError{name, err}
	}
	return nil
}

// has says whether a package's place, as an index gives it, is in the repository or at least on the same server.
func (m mirror) has(name string) bool {
	return isInside(name) || m.files == nil && m.locate(name) != ""
}

// locate returns the address of a package, or nothing if that is on another server.
func (m mirror) locate(name string) string {
	if isInside(name) {
		return web.Join(m.address, cleanName(name))
	}
	base, err := web.Parse(m.address)
	if err != nil {
		return ""
	}
	if strings.Contains(name, "://") {
		absolute, err := web.Parse(name)
		if err != nil || absolute.Host != base.Host {
			return ""
		}
		name = absolute.Path
	} else {
		name = path.Join("/", base.Path, name)
	}
	base.Path, base.RawPath = "", ""
	return web.Join(base.String(), cleanName(name))
}

func (m mirror) origin(name, label string) download.Origin {
	if m.files == nil {
		return download.At(m.client.ForChecksummed(), m.locate(name))
	}
	open := func() (io.ReadCloser, error) { return openFile(m.files, cleanName(name)) }
	return download.Origin{Address: label + "/" + cleanName(name), Open: open}
}

// fileError names the file of a repository that a cause is about.
type fileError struct {
	name string
	err  error
}

func (e *fileError) Error() string { return words.Sprintf("cannot get %s: %v", e.name, e.err) }

func (e *fileError) Unwrap() error { return e.err }

func readFile(ctx context.Context, files fs.FS, name string, use func(io.Reader) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	file, err := openFile(files, name)
	if err != nil {
		return err
	}
	defer file.Close()
	return use(file)
}

// openFile refuses a pipe or a device, which might never end.
func openFile(files fs.FS, name string) (io.ReadCloser, error) {
	info, err := fs.Stat(files, name)
	if err != nil {
		return nil, words.Cause(err)
	}
	if !info.Mode().IsRegular() {
		return nil, textfile.ErrSpecial
	}
	file, err := files.Open(name)
	return file, words.Cause(err)
}

// readAll returns a small file, such as repomd.xml.
func (m mirror) readAll(ctx context.Context, name string) ([]byte, error) {
	var data []byte
	err := m.read(ctx, name, func(file io.Reader) (err error) {
		data, err = textfile.ReadAll(file, textfile.MaxConfigSize)
		return err
	})
	return data, err
}

// readFromAny is for a file whose checksum is known, so that any mirror will do. It returns the first one's failure.
func readFromAny(ctx context.Context, mirrors []mirror, name string, use func(io.Reader) error) error {
	var firstErr error
	for _, m := range mirrors {
		err := m.read(ctx, name, use)
		if err == nil {
			return nil
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return firstErr
}

// mirrorsOf returns at least one. A list that cannot be read matters only if there is no other mirror.
func (r *Reader) mirrorsOf(ctx context.Context, p place, vars yumconf.Vars) ([]mirror, error) {
	if p.files != nil {
		return []mirror{{files: p.files, secure: true}}, nil
	}
	var mirrors []mirror
	var firstErr error
	for _, address := range p.Addresses {
		m, err := r.mirrorAt(address)
		if err == nil {
			mirrors = append(mirrors, m)
		}
		firstErr = cmp.Or(firstErr, err)
	}
	for _, list := range p.MirrorLists {
		listed, err := r.readMirrorList(ctx, list, vars)
		mirrors = append(mirrors, listed...)
		firstErr = cmp.Or(firstErr, err)
	}
	if len(mirrors) == 0 {
		return nil, cmp.Or(firstErr, words.Errorf("its list of mirrors has no http or https address"))
	}
	mirrors = mirrors[:min(len(mirrors), maxMirrors)]
	var addresses []string
	for _, m := range mirrors {
		addresses = append(addresses, m.address)
	}
	r.Contacts.Add(addresses...)
	return mirrors, nil
}

// mirrorAt takes an http, https or file address.
func (r *Reader) mirrorAt(address string) (mirror, error) {
	folder, _, _ := strings.Cut(web.Redact(address), "?")
	if variable := regexp.MustCompile(`\$\{?\w+\}?`).FindString(folder); variable != "" {
		return mirror{}, words.Errorf("%s is not set on this machine; write its value in the address", variable)
	}
	if location, _ := sources.Locate(address); location.Local() {
		return mirror{files: os.DirFS(location.Path), secure: true}, nil
	}
	address = r.Mirrors.Redirect(address)
	parsed, err := web.Parse(address)
	if err != nil {
		return mirror{}, err
	}
	return mirror{client: r.Client, address: address, secure: parsed.Scheme == "https"}, nil
}

// readAddress returns a small file that has an address of its own, and whether it came securely.
func (r *Reader) readAddress(ctx context.Context, address string) (data []byte, secure bool, err error) {
	if location, _ := sources.Locate(address); location.Local() {
		data, err = readLocal(location.Path)
		return data, true, words.Cause(err)
	}
	address = r.Mirrors.Redirect(address)
	r.Contacts.Add(address)
	data, err = r.Client.ReadAll(ctx, address, textfile.MaxConfigSize)
	return data, strings.HasPrefix(address, "https:"), err
}

// readMirrorList takes only http and https mirrors, since a server has no business naming this machine's files.
// Whoever can change the list chooses the host, so a mirror is no more secure than the list.
func (r *Reader) readMirrorList(ctx context.Context, list string, vars yumconf.Vars) ([]mirror, error) {
	data, secure, err := r.readAddress(ctx, list)
	if err != nil {
		return nil, words.Errorf("cannot get its list of mirrors: %w", err)
	}
	addresses, sums := parseMirrorList(data)
	var mirrors []mirror
	for _, address := range addresses {
		m, err := r.mirrorAt(vars.Expand(address))
		if err != nil || m.files != nil {
			continue
		}
		m.secure = m.secure && secure
		if secure {
			m.repomdSums = sums
		}
		mirrors = append(mirrors, m)
	}
	slices.SortStableFunc(mirrors, secureFirst)
	return mirrors, nil
}

func secureFirst(a, b mirror) int {
	switch {
	case a.secure == b.secure:
		return 0
	case a.secure:
		return -1
	}
	return 1
}

// parseMirrorList reads a metalink, or else the first word of each line.
func parseMirrorList(data []byte) (addresses, repomdSums []string) {
	type hash struct {
		Type string `xml:"type,attr"`
		Sum  string `xml:",chardata"`
	}
	var metalink struct {
		Addresses []string `xml:"files>file>resources>url"`
		Hashes    []hash   `xml:"files>file>verification>hash"`
		// Earlier are of the indexes that a mirror may still have.
		Earlier []hash `xml:"files>file>alternates>alternate>verification>hash"`
	}
	if xml.Unmarshal(data, &metalink) != nil {
		text, _ := textfile.Decode(data)
		for line := range strings.Lines(text) {
			if fields := strings.Fields(line); len(fields) > 0 {
				addresses = append(addresses, fields[0])
			}
		}
		return addresses, nil
	}
	for _, address := range metalink.Addresses {
		addresses = append(addresses, strings.TrimSuffix(strings.TrimSpace(address), repomdPath))
	}
	for _, h := range slices.Concat(metalink.Hashes, metalink.Earlier) {
		if h.Type == "sha256" || h.Type == "sha512" {
			repomdSums = append(repomdSums, h.Type+":"+strings.TrimSpace(h.Sum))
		}
	}
	return addresses, repomdSums
}
