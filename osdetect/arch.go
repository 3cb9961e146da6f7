package osdetect

import (
	"encoding/binary"
	"io"
	"io/fs"
	"strings"

	"github.com/gapready/gapready/internal/base/arch"
)

// Arch turns a machine's name as uname, RPM, Debian or Go spell it into Go's spelling: "x86_64" is "amd64".
// It reports false for any other name, such as "noarch", "all" and "src".
func Arch(name string) (string, bool) {
	named, found := arch.Named(strings.ToLower(name))
	return named.Go, found
}

// programArch reads the machine from a program that every system has. The arch is a bonus, so failures are ignored.
func programArch(fsys fs.FS) string {
	for _, name := range []string{"bin/sh", "usr/bin/sh", "usr/bin/env"} {
		header, isELF := readELF(fsys, name)
		if !isELF {
			continue
		}
		for _, known := range arch.All {
			if known.ELF == header {
				return known.Go
			}
		}
		return ""
	}
	return ""
}

func readELF(fsys fs.FS, name string) (header arch.ELF, isELF bool) {
	const classAt, orderAt, machineAt = 4, 5, 18
	file, err := fsys.Open(name)
	if err != nil {
		return header, false
	}
	defer file.Close()
	var start [machineAt + 2]byte
	if _, err := io.ReadFull(file, start[:]); err != nil || string(start[:4]) != "\x7fELF" {
		return header, false
	}
	header.Bits = 32 * int(start[classAt])
	header.BigEndian = start[orderAt] != 1
	header.Machine = binary.LittleEndian.Uint16(start[machineAt:])
	if header.BigEndian {
		header.Machine = binary.BigEndian.Uint16(start[machineAt:])
	}
	return header, true
}
