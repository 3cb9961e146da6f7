package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

func TestAnISOFromOutsideIsCopiedIn(t *testing.T) {
	for _, c := range []struct {
		name, carried, copied string
		hasVendors, hasLink   bool
	}{
		{name: "in place of the vendor's", carried: "new.iso", copied: "Repos/new.iso", hasVendors: true},
		{name: "with the name of the vendor's", carried: "centos-7.8-amd64.iso", copied: "Repos/centos-7.8-amd64-2.iso", hasVendors: true},
		{name: "with the name that is missing", carried: "centos-7.8-amd64.iso", copied: iso78},
		{name: "to which a link already leads", carried: "new.iso", copied: "Repos/new.iso", hasLink: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := centOS78World(t)
			w.el7Image(iso77)
			w.el7Image("../usb/"+c.carried, "extra 1-1.el7 x86_64")
			stick := w.dir + "/usb/" + c.carried
			if c.hasVendors {
				w.el7Image(iso78)
				w.truncate(iso78)
			}
			if c.hasLink {
				w.write(map[string]string{iso78: "-> ../../usb/" + c.carried})
				w.check(0).has(report.BundleLayout, report.Warn, "--iso")
			}
			before := rig.Tree(t, w.bundle)
			w.fix(0, "--iso", stick).chose(iso78, c.copied)
			if again := w.fix(0, "--iso", stick); len(again.Changes) > 0 {
				t.Errorf("a second fix changed %v", again.Changes)
			}
			rig.Must(t, os.Remove(stick))
			w.check(0).chose(iso78, c.copied)
			runText(t, 0, "undo", "--state-dir", w.state)
			w.isStill(before)
		})
	}
}

func TestADamagedISOIsNotCopiedIn(t *testing.T) {
	w := centOS78World(t)
	w.el7Image(iso77)
	w.el7Image("../usb/new.iso", "extra 1-1.el7 x86_64")
	w.write(map[string]string{"../usb/new.iso.sha256sum.txt": strings.Repeat("0", 64) + "  new.iso\n"})
	w.leavesAlone(4, "--iso", w.dir+"/usb/new.iso").has(report.ImageIntegrity, report.Fail, "")
}
