package files

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/opencontainers/go-digest"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

// The limits on what is kept of a tarball, and on an index or a manifest anywhere.
const (
	maxMembers      = 200_000
	maxDocument     = 4 << 20
	maxAllDocuments = 64 << 20
)

// tarball is what one pass over an artifact found.
type tarball struct {
	path string
	size int64
	md5  string

	scanned bool
	fault   facts.Fault
	members map[string]*member
	// documentBytes is the size of all the documents that were kept.
	documentBytes int64
}

// member is a file in a tarball.
type member struct {
	contents
	// document is its contents, if it may be an index, a manifest or a chart.
	document []byte
	// copy is a temporary file without a name, for an ISO that a node will open.
	copy *os.File
}

// watched reports the progress of a read, and stops it when ctx ends.
type watched struct {
	ctx    context.Context
	source io.Reader
	add    func(int64)
}

func (w watched) Read(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := w.source.Read(p)
	w.add(int64(n))
	return n, err
}

// scan reads the tarball from its start to its end, unless that was done.
func (f *Folder) scan(ctx context.Context, packed *tarball) {
	if packed.scanned {
		return
	}
	packed.close()
	packed.scanned = true
	packed.documentBytes = 0
	packed.members = map[string]*member{}
	file, err := rootfs.Open(packed.path)
	if err != nil {
		packed.fault = FaultOf(err)
		return
	}
	defer file.Close()
	add, finish := f.Meter(words.Sprintf("reading %s", filepath.Base(packed.path)), packed.size)
	defer finish()
	packed.fault = faultOfArchive(f.readMembers(packed, bufio.NewReaderSize(watched{ctx, file, add}, bufferSize)))
}

func (f *Folder) readMembers(packed *tarball, source *bufio.Reader) error {
	unzipped := &gzipStreams{source: source}
	archive := tar.NewReader(unzipped)
	buffer := make([]byte, bufferSize)
	links := map[string]string{}
	for count := 0; count < maxMembers; count++ {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			packed.follow(links)
			return f.readEnd(unzipped, buffer)
		}
		if err != nil {
			return err
		}
		name := path.Clean(strings.TrimLeft(header.Name, "/"))
		if !filepath.IsLocal(name) {
			return words.Errorf("it holds %q, which would be written outside the work folder", header.Name)
		}
		keepsLinks := !f.Profile.Artifact.InPlace
		switch {
		case header.Typeflag == tar.TypeReg:
			err = f.readMember(packed, name, header.Size, archive, buffer)
		case header.Typeflag == tar.TypeSymlink && keepsLinks:
			links[name] = path.Join(path.Dir(name), header.Linkname)
		case header.Typeflag == tar.TypeLink && keepsLinks:
			links[name] = path.Clean(header.Linkname)
		}
		if err != nil {
			return err
		}
	}
	return &limitError{words.Sprintf("it holds more than %d files, which is the limit", maxMembers)}
}

// readEnd reads gzip's checksum, which is at the very end, and what follows it. tar takes only zeros there.
// An installer that unpacks by itself does not read so far.
func (f *Folder) readEnd(unzipped *gzipStreams, buffer []byte) error {
	if err := drain(unzipped, buffer); err != nil || len(f.Profile.Artifact.Command) > 0 {
		return err
	}
	for {
		n, err := unzipped.source.Read(buffer)
		switch {
		case len(bytes.Trim(buffer[:n], "\x00")) > 0:
			return words.Errorf("it has extra data after its end, which makes tar fail")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}

// gzipStreams reads one gzip stream after the other, and ends before anything that is none.
type gzipStreams struct {
	source *bufio.Reader
	stream *gzip.Reader
}

func (g *gzipStreams) Read(p []byte) (n int, err error) {
	if g.stream == nil {
		if g.stream, err = gzip.NewReader(g.source); err != nil {
			return 0, err
		}
		g.stream.Multistream(false)
	}
	n, err = g.stream.Read(p)
	if errors.Is(err, io.EOF) {
		if next, _ := g.source.Peek(2); string(next) == "\x1f\x8b" {
			g.stream = nil
			return n, nil
		}
	}
	return n, err
}

// limitError is a limit of ours, which says nothing against the file.
type limitError struct{ cause string }

func (e *limitError) Error() string { return e.cause }

func (f *Folder) readMember(packed *tarball, name string, size int64, source io.Reader, buffer []byte) (err error) {
	found := &member{contents: contents{size: size}}
	packed.members[name] = found
	_, isNeeded := f.checksums[name]
	if mayBeDocument(name) && size <= maxDocument {
		data := make([]byte, size)
		if _, err := io.ReadFull(source, data); err != nil {
			return err
		}
		if err := packed.keep(found, name, data); err != nil {
			return err
		}
		source = bytes.NewReader(data)
	}
	switch {
	case f.isos[name]:
		found.copy, err = temporaryCopy(source, buffer)
	case isNeeded:
		found.contents, err = f.examine(name, source, buffer)
	case f.Deep && isBlob(name):
		found.contents, err = hash(digest.SHA256, source, buffer)
	}
	if err != nil {
		return err
	}
	return drain(source, buffer)
}

// mayBeDocument holds for the files of a store of container images, and for settings and charts.
func mayBeDocument(name string) bool {
	return strings.HasPrefix(name, "images/") || path.Ext(name) == ".yaml" || path.Ext(name) == ".tgz"
}

func isBlob(name string) bool { return strings.HasPrefix(name, "images/blobs/") }

// keep holds on to a small file, unless it is a blob that is not JSON, and so is a layer.
func (t *tarball) keep(found *member, name string, data []byte) error {
	if isBlob(name) && !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return nil
	}
	found.document = data
	t.documentBytes += found.size
	if t.documentBytes > maxAllDocuments {
		return &limitError{words.Sprintf("its indexes and manifests come to more than %s, which is the limit", words.Size(maxAllDocuments))}
	}
	return nil
}

// temporaryCopy is for an ISO, which cannot be read from start to end. Without room for it, there is no copy.
func temporaryCopy(source io.Reader, buffer []byte) (*os.File, error) {
	file, err := os.CreateTemp("", "gapready-")
	if err != nil {
		return nil, nil //nolint:nilerr // the ISO is then judged once it is unpacked
	}
	os.Remove(file.Name())
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, source, buffer)
	if err == nil {
		return file, nil
	}
	file.Close()
	if failed, isPath := errors.AsType[*os.PathError](err); isPath && failed.Path == file.Name() {
		return nil, nil
	}
	return nil, err
}

// drain reads to the end in large pieces, which io.Discard would not.
func drain(source io.Reader, buffer []byte) error {
	_, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, struct{ io.Reader }{source}, buffer)
	return err
}

// follow lets each link stand for the file that it leads to.
func (t *tarball) follow(links map[string]string) {
	for name, target := range links {
		if found := t.members[target]; found != nil {
			t.members[name] = found
		}
	}
}

// copies returns where each ISO that was copied can be opened, by its path under a folder.
func (t *tarball) copies(folder string) map[string]string {
	files := map[string]string{}
	for name, found := range t.members {
		if found.copy != nil {
			files[path.Join(folder, name)] = "/proc/self/fd/" + strconv.Itoa(int(found.copy.Fd()))
		}
	}
	return files
}

func (t *tarball) close() {
	for _, found := range t.members {
		if found.copy != nil {
			found.copy.Close()
		}
	}
}

// faultOfArchive tells what an error from gzip or tar means.
func faultOfArchive(err error) facts.Fault {
	_, isLimit := errors.AsType[*limitError](err)
	_, isFile := errors.AsType[*os.PathError](err)
	switch {
	case err == nil:
		return facts.Fault{}
	case isLimit || isFile:
		return facts.Fault{State: facts.Unreadable, Cause: words.Cause(err).Error()}
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
		return facts.Fault{State: facts.Truncated, Cause: words.Sprintf("it is cut short")}
	case errors.Is(err, gzip.ErrHeader):
		return facts.Fault{State: facts.Damaged, Cause: words.Sprintf("it is not in gzip's format")}
	case errors.Is(err, gzip.ErrChecksum):
		return facts.Fault{State: facts.Damaged, Cause: words.Sprintf("it does not match gzip's own checksum")}
	}
	return facts.Fault{State: facts.Damaged, Cause: err.Error()}
}
