package osdetect

import (
	"encoding/binary"
	"io"
	"strings"
)

// Arch turns a machine's name as uname, RPM, Debian or Go spell it into Go's spelling: "x86_64" is "amd64".
// It reports false for any other name, such as "noarch", "all" and "src".
func Arch(name string) (string, bool) {
	switch name = strings.ToLower(name); name {
	case "amd64", "x86_64", "x86-64", "x64", "x86_64_v2", "x86_64_v3", "x86_64_v4":
		return "amd64", true
	case "arm64", "aarch64":
		return "arm64", true
	case "386", "i386", "i486", "i586", "i686":
		return "386", true
	case "arm", "armhf", "armel", "armhfp", "armv6l", "armv7l", "armv7hl":
		return "arm", true
	case "ppc64le", "ppc64el":
		return "ppc64le", true
	case "loong64", "loongarch64":
		return "loong64", true
	case "mips64le", "mips64el":
		return "mips64le", true
	case "ppc64", "riscv64", "s390x":
		return name, true
	}
	return "", false
}

// programArch reads the machine from a program that every system has. The arch is a bonus, so failures are ignored.
func programArch(files *tree) string {
	for _, name := range []string{"bin/sh", "usr/bin/sh", "usr/bin/env"} {
		resolved, err := files.regular(name)
		if err != nil {
			continue
		}
		file, err := files.fsys.Open(resolved)
		if err != nil {
			continue
		}
		var header [20]byte
		_, err = io.ReadFull(file, header[:])
		file.Close()
		if err == nil && string(header[:4]) == "\x7fELF" {
			return elfArch(header)
		}
	}
	return ""
}

func elfArch(header [20]byte) string {
	type target struct {
		machine      uint16
		wide, little bool
	}
	found := target{binary.BigEndian.Uint16(header[18:]), header[4] == 2, header[5] == 1}
	if found.little {
		found.machine = binary.LittleEndian.Uint16(header[18:])
	}
	return map[target]string{
		{3, false, true}:  "386",
		{8, true, true}:   "mips64le",
		{21, true, false}: "ppc64",
		{21, true, true}:  "ppc64le",
		{22, true, false}: "s390x",
		{40, false, true}: "arm",
		{62, true, true}:  "amd64",
		{183, true, true}: "arm64",
		{243, true, true}: "riscv64",
		{258, true, true}: "loong64",
	}[found]
}
