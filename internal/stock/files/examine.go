package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	_ "crypto/sha256" // for package digest
	_ "crypto/sha512"
	"encoding/binary"
	"io"
	"os"
	"path"
	"slices"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/opencontainers/go-digest"

	"github.com/gapready/gapready/internal/base/arch"
	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/need"
)

const bufferSize = 256 << 10

// contents is what reading a file found.
type contents struct {
	size     int64
	checksum digest.Digest
	// builtFor is the arch in the header of a program.
	builtFor string
	fault    facts.Fault
}

func (c contents) compareWith(wanted need.Need) need.Gap {
	switch {
	case c.fault.Unknown():
		return wanted.Unchecked(need.Unreadable, c.fault.Cause)
	case c.fault.State == facts.Absent:
		return wanted.Missing(need.Absent, "")
	case c.fault.Any():
		return wanted.Missing(need.Damaged, c.fault.Cause)
	case string(c.checksum) != wanted.Checksum:
		return wanted.Missing(need.WrongChecksum, words.Sprintf("its checksum is %s, and the installer requires %s", c.checksum, wanted.Checksum))
	case c.builtFor != "" && wanted.Arch != "" && c.builtFor != wanted.Arch:
		return wanted.Missing(need.WrongArch, words.Sprintf("it is a program for %s", c.builtFor))
	}
	return wanted.Found()
}

// fileVersion changes when a file is written or replaced.
type fileVersion struct {
	name     string
	size     int64
	modified time.Time
}

// examiner reads a file to its end, through a buffer that it is lent.
type examiner func(name string, source io.Reader, buffer []byte) (contents, error)

// readAll examines files on all cores. Those that are still packed were examined on the way through the tarball.
func (f *Folder) readAll(ctx context.Context, title string, names []string, examine examiner) map[string]contents {
	all, err := stall.While(ctx, f.Top, func() (map[string]contents, error) { return f.readChanged(ctx, title, names, examine), nil })
	if err != nil {
		f.abandoned = true
		all = map[string]contents{}
		for _, name := range names {
			all[name] = contents{fault: FaultOf(err)}
		}
	}
	return all
}

func (f *Folder) readChanged(ctx context.Context, title string, names []string, examine examiner) map[string]contents {
	all := map[string]contents{}
	var unread []fileVersion
	var total int64
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if found := f.member(name); found != nil {
			all[name] = found.contents
			continue
		}
		info, err := os.Stat(f.path(name))
		if err != nil {
			all[name] = contents{fault: FaultOf(err)}
			continue
		}
		version := fileVersion{name, info.Size(), info.ModTime()}
		if known, isKnown := f.read[version]; isKnown {
			all[name] = known
			continue
		}
		unread = append(unread, version)
		total += version.size
	}
	// With the largest first, the cores end together.
	slices.SortFunc(unread, func(a, b fileVersion) int { return cmp.Compare(b.size, a.size) })
	add, finish := f.Meter(title, total)
	defer finish()
	found := parallel.MapWith(parallel.Cores(), unread, func() func(fileVersion) contents {
		buffer := make([]byte, bufferSize)
		return func(version fileVersion) contents { return f.readFile(ctx, version.name, examine, add, buffer) }
	})
	for i, version := range unread {
		all[version.name] = found[i]
		f.read[version] = found[i]
	}
	return all
}

func (f *Folder) readFile(ctx context.Context, name string, examine examiner, add func(int64), buffer []byte) contents {
	file, err := rootfs.Open(f.path(name))
	if err != nil {
		return contents{fault: FaultOf(err)}
	}
	defer file.Close()
	found, err := examine(name, watched{ctx, file, add}, buffer)
	if err != nil {
		return contents{fault: FaultOf(err)}
	}
	return found
}

// examine hashes a needed file if the installer has a checksum for it. Otherwise its format has to tell whether it is whole.
func (f *Folder) examine(name string, source io.Reader, buffer []byte) (contents, error) {
	if checksum := digest.Digest(f.checksums[name]); checksum.Validate() == nil {
		return hash(checksum.Algorithm(), source, buffer)
	}
	counter := &counted{source: source}
	buffered := bufio.NewReader(counter)
	head, _ := buffered.Peek(elfHeaderSize) // an error comes again
	extension := path.Ext(name)
	var found contents
	switch {
	case len(head) == 0:
		found.fault = facts.Fault{State: facts.Truncated, Cause: words.Sprintf("it is empty")}
	case bytes.HasPrefix(bytes.TrimSpace(head), []byte("<")):
		found.fault = facts.Fault{State: facts.Damaged, Cause: words.Sprintf("it is a web page, probably from a failed download")}
	case extension == ".tgz" || extension == ".gz":
		found.fault = faultOfArchive(unzipAll(buffered, buffer))
	default:
		found.builtFor = builtFor(head)
	}
	err := drain(buffered, buffer)
	found.size = counter.size
	return found, err
}

func hashBlob(_ string, source io.Reader, buffer []byte) (contents, error) {
	return hash(digest.SHA256, source, buffer)
}

func hash(algorithm digest.Algorithm, source io.Reader, buffer []byte) (contents, error) {
	digester := algorithm.Digester()
	size, err := io.CopyBuffer(digester.Hash(), source, buffer)
	return contents{size: size, checksum: digester.Digest()}, err
}

func unzipAll(source io.Reader, buffer []byte) error {
	unzipped, err := gzip.NewReader(source)
	if err != nil {
		return err
	}
	return drain(unzipped, buffer)
}

// elfHeaderSize reaches to the end of e_machine.
const elfHeaderSize = 20

// builtFor returns the arch of a little-endian ELF program, or "".
func builtFor(head []byte) string {
	if len(head) < elfHeaderSize || !bytes.HasPrefix(head, []byte("\x7fELF")) {
		return ""
	}
	machine := binary.LittleEndian.Uint16(head[elfHeaderSize-2:])
	for _, known := range arch.All {
		if known.ELF.Machine == machine {
			return known.Go
		}
	}
	return ""
}

type counted struct {
	source io.Reader
	size   int64
}

func (c *counted) Read(p []byte) (int, error) {
	n, err := c.source.Read(p)
	c.size += int64(n)
	return n, err
}
