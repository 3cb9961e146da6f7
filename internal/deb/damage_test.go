package deb

import (
	"strings"
	"testing"
)

const entryOfA = "Package: a\nStatus: install ok installed\nVersion: 1\nArchitecture: all\n"

// statusFiles have the line at which dpkg gives up, or 0. The test against real dpkg reads them too.
var statusFiles = map[string]int{
	"":       0,
	entryOfA: 0,
	entryOfA + "Description: x\n y\n\nPackage: b\nStatus: purge ok not-installed\n\n": 0,
	strings.ReplaceAll(entryOfA, "\n", " \n"):                                         0,
	entryOfA + "Description: cu":                                                      5,
	entryOfA + "Description: x\n y":                                                   6,
	entryOfA + "\n\x00\x00\x00\x00":                                                   6,
	entryOfA + "\nPackage: b\nStatus: install ok installed\n":                         6,
	entryOfA + "\nVersion: 1\n":                                                       6,
	entryOfA + "# note\n":                                                             5,
	entryOfA + "no colon\n":                                                           5,
	entryOfA + "version: 2\n":                                                         5,
	entryOfA + " \n" + entryOfA:                                                       6,
	"\ufeff" + entryOfA:                                                               1,
	strings.Replace(entryOfA, "installed", "inst", 1):                                 1,
	strings.ReplaceAll(entryOfA+"\n"+strings.Replace(entryOfA, ": a", ": b", 1), "\n", "\r\n"): 1,
}

func TestStatusDamage(t *testing.T) {
	for text, want := range statusFiles {
		if line, cause := StatusDamage([]byte(text)); line != want || (cause == "") != (want == 0) {
			t.Errorf("%q: line %d, %q; want line %d", text, line, cause, want)
		}
	}
}
