package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

func TestWithoutRepoThePackagesComeFromTheNodesOwnSources(t *testing.T) {
	s := newSite(t, strings.Replace(kubesprayOnUbuntu, " socat", "", 1))
	main := "deb [trusted=yes] " + strings.Replace(s.url("repo"), "//", "//user:secret@", 1) + " ./"
	s.source(main)
	s.check(1).has(report.Packages, report.Fail, "socat")

	s.publish("extras", "socat 1 amd64")
	s.source(main + "\ndeb [trusted=yes] " + s.url("extras") + " ./")
	s.check(0).has(report.Packages, report.Pass, "20 to install").has(report.RepoSources, report.Pass, "The node reaches")
	if output := invoke(t, nothingFailed, "check", s.bundle, "--root", s.root, "--format", "json").Stdout; strings.Contains(output, "secret") {
		t.Errorf("the source's password is in %s", output)
	}

	rig.Must(t, os.Truncate(strings.TrimSpace(rig.Run(t, "find", s.dir+"/www/extras", "-name", "socat*.deb")), 10))
	s.check(1).has(report.Packages, report.Fail, "socat")
}
