package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

const (
	allowInsecure        = "Acquire::AllowInsecureRepositories \"true\";\n"
	allowUnauthenticated = "APT { Get { AllowUnauthenticated 1; }; };\n"
)

// unsignedSources are ways to name an unsigned repository. The test against real apt reads them too.
var unsignedSources = []struct {
	options, conf string
	installs      bool
}{
	{"", "", false},
	{"[trusted=yes]", "", true},
	{"[ arch=amd64 trusted=True ]", "", true},
	{"[Trusted=yes]", "", false},
	{"[allow-insecure=yes]", "", false},
	{"[allow-insecure=yes]", allowUnauthenticated, true},
	{"", allowInsecure, false},
	{"", allowUnauthenticated, false},
	{"", allowInsecure + allowUnauthenticated, true},
	{"", allowInsecure + "// " + allowUnauthenticated, false},
	{"", "/*\n" + allowInsecure + "*/\n" + allowUnauthenticated, false},
}

// withOwnCopy puts the files of the node's image in /srv/repo.
func (n *nodeTree) withOwnCopy(image string, packages ...string) *nodeTree {
	n.withImage(image, packages...)
	rig.Must(n, os.Link(n.path(image), n.path("twin")))
	n.unpack("twin", "../root/srv/repo")
	return n
}

func pgpFixture(t *testing.T, name string) string {
	data, err := os.ReadFile(rig.Source("internal", "repo", "pgp", "testdata", name))
	rig.Must(t, err)
	return string(data)
}

func TestAnUnsignedSourceMustBeTrusted(t *testing.T) {
	n := ubuntuTree(t, nil).withOwnCopy(nobleISO, "socat 1 amd64")
	for _, c := range unsignedSources {
		rig.Write(t, n.root, map[string]string{"etc/apt/sources.list": "deb " + c.options + " file:/srv/repo ./\n", "etc/apt/apt.conf.d/9": c.conf})
		if c.installs {
			n.check(0).has(report.Mount, report.Pass, "own sources serve")
		} else {
			n.check(1).has(report.Mount, report.Fail, "no signed Release file")
		}
	}
	n.scope = []string{"--node-only"}
	n.check(0, "--profile", "kubekey-3").has(report.Mount, report.Warn, "apt-get update fails")
}

func TestASignedSourceNeedsItsKey(t *testing.T) {
	for _, c := range []struct {
		options, key string
		exit         int
	}{
		{"", "etc/apt/trusted.gpg.d/keys.gpg", 0},
		{"", "usr/share/keyrings/keys.gpg", 1},
		{"[signed-by=/opt/none.gpg,/opt/keys.gpg]", "opt/keys.gpg", 0},
		{"[signed-by=/opt/keys.gpg]", "etc/apt/trusted.gpg.d/keys.gpg", 1},
		{"[signed-by=" + strings.Repeat("A", 40) + "]", "etc/apt/trusted.gpg.d/keys.gpg", 0},
	} {
		ubuntuTree(t, map[string]string{
			"etc/apt/sources.list": "deb " + c.options + " file:/srv ./\n", c.key: pgpFixture(t, "keys.gpg"),
			"srv/Release": "x", "srv/Release.gpg": pgpFixture(t, "Release.gpg"),
		}).check(c.exit)
	}
}

func TestOurSourceIsMendedWhenItsKeyIsGone(t *testing.T) {
	n := ubuntuTree(t, map[string]string{"usr/share/keyrings/keys.gpg": pgpFixture(t, "keys.gpg")})
	n.withImage(nobleISO, "socat 1 amd64").unpack(nobleISO, "ubuntu-24.04")
	n.write(map[string]string{"ubuntu-24.04/Release.gpg": pgpFixture(t, "Release.gpg")})
	n.fix(0, "--extract")
	rig.Must(t, os.Remove(n.root+"/usr/share/keyrings/keys.gpg"))
	n.check(1).has(report.Mount, report.Fail, "no usable copy of that key")
	n.repairs("--extract")
}

func TestAMalformedAptConfStopsEverything(t *testing.T) {
	for text, says := range map[string]string{
		"\nAcquire::http::Proxy \"http://me:secret@proxy\"\n": "is malformed on line 2",
		"\ufeff// ours\nAcquire::Retries \"1\";\n":            "starts with a byte order mark",
	} {
		n := ubuntuTree(t, map[string]string{"etc/apt/apt.conf.d/9": text}).withImage(nobleISO, "socat 1 amd64")
		n.check(1).has(report.RepoSources, report.Fail, "apt.conf.d/9 "+says)
		n.checkFacts(1).has(report.RepoSources, report.Fail, "apt.conf.d/9 "+says)
		if strings.Contains(runText(t, 0, "facts", "--root", n.root).Stdout, "secret") {
			t.Error("the facts hold the proxy's password")
		}
	}
}

func TestAnUnreadAptConfIsNeverReady(t *testing.T) {
	ubuntuTree(t, map[string]string{"etc/apt/apt.conf": strings.Repeat("#clear A;\n", 1000)}).check(3).has(report.RepoSources, report.Unknown, "more than 1000")
}
