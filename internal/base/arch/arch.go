// Package arch is the one table of processor architectures, with the names that each tool has for them.
package arch

import "slices"

// Arch is one architecture.
type Arch struct {
	// Go is the name that is used everywhere else in this program.
	Go string
	// Machine is what uname -m prints, RPM is yum's $basearch, and Debian is what dpkg calls it.
	Machine, RPM, Debian string
	// Others are further names, as in packages for a part of the family.
	Others []string
	ELF    ELF
}

// ELF is what the header of a program says of its architecture.
type ELF struct {
	Machine   uint16
	Bits      int
	BigEndian bool
}

// All has the most common first.
var All = []Arch{
	{"amd64", "x86_64", "x86_64", "amd64", []string{"x86-64", "x64", "x86_64_v2", "x86_64_v3", "x86_64_v4"}, ELF{Machine: 62, Bits: 64}},
	{"arm64", "aarch64", "aarch64", "arm64", nil, ELF{Machine: 183, Bits: 64}},
	{"386", "i686", "i386", "i386", []string{"i486", "i586"}, ELF{Machine: 3, Bits: 32}},
	{"arm", "armv7l", "armhfp", "armhf", []string{"armel", "armv6l", "armv7hl"}, ELF{Machine: 40, Bits: 32}},
	{"loong64", "loongarch64", "loongarch64", "loong64", nil, ELF{Machine: 258, Bits: 64}},
	{"mips64le", "mips64el", "mips64el", "mips64el", nil, ELF{Machine: 8, Bits: 64}},
	{"ppc64le", "ppc64le", "ppc64le", "ppc64el", nil, ELF{Machine: 21, Bits: 64}},
	{"ppc64", "ppc64", "ppc64", "ppc64", nil, ELF{Machine: 21, Bits: 64, BigEndian: true}},
	{"riscv64", "riscv64", "riscv64", "riscv64", nil, ELF{Machine: 243, Bits: 64}},
	{"s390x", "s390x", "s390x", "s390x", nil, ELF{Machine: 22, Bits: 64, BigEndian: true}},
}

// Named finds an architecture by any of its names, in lower case.
func Named(name string) (Arch, bool) {
	for i := range All {
		if All[i].isNamed(name) {
			return All[i], true
		}
	}
	return Arch{}, false
}

func (a *Arch) isNamed(name string) bool {
	switch name {
	case a.Go, a.Machine, a.RPM, a.Debian:
		return true
	}
	return slices.Contains(a.Others, name)
}

// Names returns every name of the architecture, some of them twice.
func (a *Arch) Names() []string {
	return append([]string{a.Go, a.Machine, a.RPM, a.Debian}, a.Others...)
}
