package kubekey

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"path"
	"slices"

	"github.com/klauspost/compress/gzip"

	"github.com/gapready/gapready/internal/base/arch"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

func (r *Reader) readBinaries(ctx context.Context, install *facts.Install, work store) {
	var names []string
	for _, wanted := range install.Binaries {
		names = append(names, wanted.Path)
	}
	for i, found := range work.readAll(ctx, r.Meter, words.Sprintf("checking the binaries"), names, r.examine) {
		wanted := &install.Binaries[i]
		wanted.Size = found.size
		wanted.Fault = found.fault
		wanted.SHA256 = found.sha256
		wanted.BuiltFor = found.builtFor
		if found.fault.State == facts.Absent {
			wanted.Instead = r.alike(wanted.Path, work)
		}
	}
}

// alike returns the same file in other versions, for other arches, or in the folder that other releases use.
func (r *Reader) alike(name string, work store) []string {
	pattern := r.patterns[name]
	deeper := path.Join(path.Dir(pattern), "*", path.Base(pattern))
	return slices.Concat(work.glob(pattern), work.glob(deeper))
}

// examine reads a binary to its end. Where kk has checksums, its sum tells all. Otherwise its format has to.
func (r *Reader) examine(name string, source io.Reader, buffer []byte) (found contents, err error) {
	counter := &counted{source: source}
	if r.program.sums != nil {
		found.sha256, err = sha256Of(counter, buffer)
		found.size = counter.size
		return found, err
	}
	buffered := bufio.NewReader(counter)
	head, _ := buffered.Peek(elfHeaderSize) // an error comes again
	extension := path.Ext(name)
	switch {
	case len(head) == 0:
		found.fault = facts.Fault{State: facts.Truncated, Cause: words.Sprintf("it is empty")}
	case bytes.HasPrefix(bytes.TrimSpace(head), []byte("<")):
		found.fault = facts.Fault{State: facts.Damaged, Cause: words.Sprintf("it is a web page, such as a failed download leaves")}
	case extension == ".tgz" || extension == ".gz":
		found.fault = faultOfArchive(unzipAll(buffered, buffer))
	default:
		found.builtFor = builtFor(head)
	}
	err = drain(buffered, buffer)
	found.size = counter.size
	return found, err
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
