package deps

import (
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/osdetect"
)

// SSHServer is the RPM that holds sshd.
const SSHServer = "openssh-server"

// CheckSSHD makes a plan Destructive that would leave sshd unable to start.
//
// An sshd before OpenSSH 9.4 exits with "OpenSSL version mismatch" on another minor release of OpenSSL 3 than it was built with.
// No RPM dependency says so, and dnf reports success. Debian's packages declare it.
func CheckSSHD(installed *Installed, result Result) Result {
	if result.Verdict != Installable || installed.family != osdetect.RPM {
		return result
	}
	library, server := upgradeOf(result, "openssl-libs"), installed.Named(SSHServer)
	if library == nil || len(server) == 0 || minorRelease(library.From) == minorRelease(library.Version) {
		return result
	}
	version := server[0].Version
	if upgrade := upgradeOf(result, SSHServer); upgrade != nil {
		version = upgrade.Version
		if minorRelease(version) != el9OpenSSH {
			return result // it was built with the new library
		}
	}
	if takesAnyOpenSSL3(version) {
		return result
	}
	result.Verdict, result.Silent, result.StopsSSHD = Destructive, true, true
	result.Problems = []string{words.Sprintf("openssl-libs would go from %s to %s, and the sshd of %s %s would then not start",
		library.From, library.Version, SSHServer, version)}
	result.Missing = []Step{{Name: SSHServer}}
	return result
}

// EL9 stays on one release of OpenSSH, and took the change into the build that came with 9.4.
const (
	el9OpenSSH      = "8.7p1"
	el9RelaxedBuild = "8.7p1-38"
)

func takesAnyOpenSSL3(version string) bool {
	version = version[strings.IndexByte(version, ':')+1:]
	if minorRelease(version) == el9OpenSSH {
		return Compare(osdetect.RPM, version, el9RelaxedBuild) >= 0
	}
	return Compare(osdetect.RPM, version, "9.4") >= 0
}

// minorRelease returns "3.0" for "1:3.0.7-6.el9", and "1.1" for "1.1.1k-4.el8".
func minorRelease(version string) string {
	upstream, _, _ := strings.Cut(version[strings.IndexByte(version, ':')+1:], "-")
	parts := strings.Split(upstream, ".")
	return strings.Join(parts[:min(len(parts), 2)], ".")
}

func upgradeOf(result Result, name string) *Step {
	if i := slices.IndexFunc(result.Upgrade, func(step Step) bool { return step.Name == name }); i >= 0 {
		return &result.Upgrade[i]
	}
	return nil
}

// WithSSHServer resolves a plan that stops sshd once more, with an upgrade of sshd added. If that cures it, ok is set.
func WithSSHServer(installed *Installed, index *Index, request Request, plan Result) (cured Result, ok bool) {
	request.Wanted, request.Optional, request.SkipInstalled = []string{SSHServer}, nil, false
	for _, step := range slices.Concat(plan.Install, plan.Upgrade) {
		request.Wanted = append(request.Wanted, step.Name)
	}
	cured = CheckSSHD(installed, Resolve(installed, index, request))
	cured.AbsentOptional = plan.AbsentOptional
	cured.Files = slices.Compact(slices.Sorted(slices.Values(slices.Concat(cured.Files, plan.Files))))
	return cured, cured.Verdict == Installable
}
