package cli_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/osdetect"
)

func TestNoLinkIsMadeToAnISOThatStopsSSHD(t *testing.T) {
	for _, c := range []struct {
		name, sshd, openssl string
		more                []string
		status              report.Status
		says                string
	}{
		{name: "9.2 with a 9.5 ISO", sshd: "8.7p1-28.el9", openssl: "3.2.2-6.el9", status: report.Fail, says: "Missing packages: " + deps.SSHServer},
		{name: "9.3 with a 9.7 ISO that has sshd", sshd: "8.7p1-34.el9", openssl: "3.5.1-3.el9", more: []string{deps.SSHServer + " 8.7p1-46.el9 x86_64"},
			status: report.Fail, says: "Upgrade it on the node"},
		{name: "the sshd of 9.4", sshd: "8.7p1-38.el9", openssl: "3.2.2-6.el9", status: report.Pass, says: "upgrades openssl-libs"},
		{name: "the same release of OpenSSL", sshd: "8.7p1-28.el9", openssl: "3.0.7-27.el9", status: report.Pass, says: "openssl-libs from 3.0.7-6.el9 to 3.0.7-27.el9"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t)
			w.node("n", rocky("9.2"), "openssl-libs 3.0.7-6.el9 x86_64", deps.SSHServer+" "+c.sshd+" x86_64")
			others := each(strings.Replace(kubeKeyPackages, "openssl", "", 1), "1-1.el9 x86_64")
			openssl := []string{"openssl " + c.openssl + " x86_64 openssl-libs = " + c.openssl, "openssl-libs " + c.openssl + " x86_64"}
			w.image("kubekey/repository/amd64/rocky/9.5/rocky-9.5-amd64.iso", osdetect.RPM, slices.Concat(others, openssl, c.more)...)
			exit := slices.Index([]report.Status{report.Pass, report.Fail}, c.status)
			fixed := w.fix(exit, "--package", "openssl").has(report.Packages, c.status, c.says)
			if linked := len(fixed.Changes) > 0; linked != (c.status == report.Pass) {
				t.Errorf("changes: %v", fixed.Changes)
			}
		})
	}
}
