// Package program reads what a KubeKey 4 binary holds, without running it: its embedded playbooks and its release.
package program

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
)

// Limits on a kk. Real ones have about 250 files, which take 600 kB together.
const (
	maxSegment  = 512 << 20
	maxFiles    = 20_000
	maxEmbedded = 64 << 20
)

// ErrNoPlaybooks is returned for a valid program without KubeKey 4's playbooks.
var ErrNoPlaybooks error = words.Error("it holds no playbooks: it is not KubeKey 4, or it was built without the tag \"builtin\"")

// Program is the content of one kk.
type Program struct {
	// Release is the version that the linker set, such as "v4.0.6". It is empty if there is none.
	Release string
	// Files has the text of every embedded file under playbooks/, roles/ and defaults/, by its path.
	Files map[string]string
}

// Read reads a 64-bit Linux kk of any arch. It may be stripped.
func Read(file io.ReaderAt, size int64) (*Program, error) {
	image, err := readImage(file, size)
	if err != nil {
		return nil, err
	}
	program := &Program{Files: map[string]string{}}
	for _, table := range image.fileTables() {
		if err := image.addFiles(table, program.Files); err != nil {
			return nil, err
		}
	}
	if program.Files["playbooks/create_cluster.yaml"] == "" {
		return nil, ErrNoPlaybooks
	}
	program.Release = image.release()
	return program, nil
}

// image is the data of a program as it lies in memory, without its code.
type image []segment

type segment struct {
	address  uint64
	data     []byte
	writable bool
}

func readImage(file io.ReaderAt, size int64) (image, error) {
	program, err := elf.NewFile(file)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, words.Errorf("it is cut short, at %d bytes", size)
	} else if err != nil {
		return nil, words.Errorf("it is not a Linux program, or its header is damaged: %w", err)
	}
	if program.Class != elf.ELFCLASS64 || program.Data != elf.ELFDATA2LSB {
		return nil, words.Errorf("it is a program for %s", program.Machine.String())
	}
	var segments image
	var total uint64
	for _, header := range program.Progs {
		if header.Off > uint64(size) || header.Filesz > uint64(size)-header.Off {
			return nil, words.Errorf("it is cut short, at %d bytes", size)
		}
		if header.Type != elf.PT_LOAD || header.Flags&elf.PF_X != 0 {
			continue
		}
		if total += header.Filesz; total > maxSegment {
			return nil, words.Errorf("its data is larger than the limit of %s", words.Size(maxSegment))
		}
		data := make([]byte, header.Filesz)
		if _, err := io.ReadFull(header.Open(), data); err != nil {
			return nil, err
		}
		segments = append(segments, segment{address: header.Vaddr, data: data, writable: header.Flags&elf.PF_W != 0})
	}
	return segments, nil
}

// text returns the Go string whose pointer and length start header.
func (m image) text(header []byte) (text []byte, ok bool) {
	address, length := binary.LittleEndian.Uint64(header), binary.LittleEndian.Uint64(header[8:])
	for _, s := range m {
		if start := address - s.address; address >= s.address && start <= uint64(len(s.data)) && length <= uint64(len(s.data))-start {
			return s.data[start : start+length], true
		}
	}
	return nil, length == 0
}

// The compiler writes an embed.FS as a slice header that points just past itself, and then one entry for each file:
// its name, its content and a hash of the content.
const (
	sliceSize  = 24
	stringSize = 16
	entrySize  = 48
)

// fileTables returns the entries of each embed.FS.
func (m image) fileTables() (tables [][]byte) {
	for _, s := range m {
		for at := 0; at+sliceSize <= len(s.data); at += 8 {
			if binary.LittleEndian.Uint64(s.data[at:]) != s.address+uint64(at)+sliceSize {
				continue
			}
			count, entries := binary.LittleEndian.Uint64(s.data[at+8:]), s.data[at+sliceSize:]
			if count > 0 && count <= maxFiles && count == binary.LittleEndian.Uint64(s.data[at+16:]) && int(count)*entrySize <= len(entries) {
				tables = append(tables, entries[:count*entrySize])
			}
		}
	}
	return tables
}

// addFiles adds the files of a table that starts with one of KubeKey's own folders.
func (m image) addFiles(table []byte, files map[string]string) error {
	if first, _ := m.text(table); string(first) != "playbooks/" && string(first) != "defaults/" {
		return nil
	}
	total, valid, damaged := 0, 0, ""
	for ; len(table) > 0; table = table[entrySize:] {
		name, hasName := m.text(table)
		content, hasContent := m.text(table[stringSize:])
		if !hasName || !hasContent || len(name) == 0 {
			return words.Errorf("its list of embedded files is damaged")
		}
		if total += len(name) + len(content); total > maxEmbedded {
			return words.Errorf("its embedded files are larger than the limit of %s", words.Size(maxEmbedded))
		}
		if bytes.HasSuffix(name, []byte("/")) {
			continue
		}
		if hasHash(content, table[2*stringSize:entrySize]) {
			valid++
		} else {
			damaged = string(name)
		}
		files[string(name)] = string(content)
	}
	if damaged != "" && valid > 0 { // if none is valid, a later Go has changed the hash
		return words.Errorf("it is damaged: the embedded file %s does not match its checksum", words.Printable(words.Clip(damaged, 100)))
	}
	return nil
}

var releasePattern = regexp.MustCompile(`^v4\.\d+\.\d+(-[\w.+-]+)?$`)

// release finds the variable that the linker set. Unlike a constant's, its text ends in a zero byte.
func (m image) release() string {
	for _, s := range m {
		for at := 0; s.writable && at+stringSize <= len(s.data); at += 8 {
			if length := binary.LittleEndian.Uint64(s.data[at+8:]); length < uint64(len("v4.0.0")) || length > 64 {
				continue
			}
			if text, _ := m.text(s.data[at:]); releasePattern.Match(text) && cap(text) > len(text) && text[:len(text)+1][len(text)] == 0 {
				return strings.TrimSuffix(string(text), "-dirty")
			}
		}
	}
	return ""
}
