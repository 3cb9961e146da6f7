package deps_test

import (
	"cmp"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/base/decompress"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/osdetect"
)

func TestVersionOrder(t *testing.T) {
	for family, ascending := range map[osdetect.Family]string{
		osdetect.RPM:    "1~~ 1~rc1 1 1-1 1-1.el7 1-1.el7_8 1-2 1^git1 1a 1.0 1.2 1.10 99999999999999999999 1:0.1 10:0",
		osdetect.Debian: "1~~ 1~rc1 1 1-1~deb12u1 1-1 1-1ubuntu1 1-1+deb12u1 1a 1+b1 1.2 1.10 99999999999999999999 1:0.1 10:0",
	} {
		versions := strings.Fields(ascending)
		for i, a := range versions {
			for j, b := range versions {
				if got := deps.Compare(family, a, b); got != cmp.Compare(i, j) {
					t.Errorf("%s: %s against %s is %d", family, a, b, got)
				}
			}
		}
	}
}

func TestRPMVersionOrderOnTheCorpus(t *testing.T) {
	file, err := os.Open(rig.Corpus(t, "versions", "rpm-vercmp.json.gz"))
	rig.Must(t, err)
	defer file.Close()
	data, err := decompress.ReadAll(file, 1<<20)
	rig.Must(t, err)
	var pairs []struct {
		A, B   string
		Expect int
	}
	if rig.Must(t, json.Unmarshal(data, &pairs)); len(pairs) < 4000 {
		t.Fatalf("only %d pairs", len(pairs))
	}
	for _, pair := range pairs {
		// The pairs are single parts of a version, in which a hyphen separates like any other sign.
		if got := deps.Compare(osdetect.RPM, "0:"+pair.A+"-1", "0:"+pair.B+"-1"); got != pair.Expect {
			t.Errorf("%q against %q is %d, want %d", pair.A, pair.B, got, pair.Expect)
		}
	}
}
