package sources

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
)

// The source lists that we write.
const (
	OurRepoFile = RepoDir + "/gapready.repo"
	OurListFile = ListDir + "/gapready.list"
)

// OurKeyFile returns the node's path of the key of gapready serve, once it is pinned.
func OurKeyFile(m deps.Manager) string {
	if m == deps.Apt {
		return "/etc/apt/keyrings/gapready.gpg"
	}
	return "/etc/pki/rpm-gpg/RPM-GPG-KEY-gapready"
}

const (
	ourID  = "gapready"
	header = "# Written by gapready fix. gapready undo takes it away.\n"
)

// Repository is a repository in a folder of the node, or of a server.
type Repository struct {
	// URL is the address below which Dir lies, if it is not on the node. It has passed CheckURL.
	URL string
	Dir string
	// Suite and Components are set for an apt repository with a dists folder.
	Suite      string
	Components []string
	// Verify keeps signature checking on, with the key files in Keys, or else with those that the node trusts.
	Verify bool
	Keys   []string
	// Pinned says that the index must be signed by the key in OurKeyFile.
	Pinned bool
}

// OurFile returns the node's path of the source list that we write for the manager.
func OurFile(m deps.Manager) string {
	if m == deps.Apt {
		return OurListFile
	}
	return OurRepoFile
}

// Write returns a source list of the repositories. No name in them can end a word or a line.
func Write(m deps.Manager, repositories []Repository) []byte {
	text := header
	for i, repository := range repositories {
		if m == deps.Apt {
			text += repository.aptLine()
		} else {
			text += repository.yumSection(i + 1)
		}
	}
	return []byte(text)
}

// InstallCommand returns the shell line that installs the packages from our source list alone, as the package
// verdict predicts it: without weak dependencies. Each program is started through enter, if that is not empty.
func InstallCommand(m deps.Manager, enter, packages []string) string {
	switch m {
	case deps.Apt:
		install := append([]string{"install", "-y", "--no-remove", "--no-install-recommends"}, packages...)
		return IndexCommand(m, enter) + " && " + command(m, enter, install...)
	case deps.Dnf:
		return command(m, enter, append([]string{"--setopt=install_weak_deps=0", "install", "-y"}, packages...)...)
	}
	return command(m, enter, append([]string{"install", "-y"}, packages...)...)
}

// UpgradeCommand returns the shell line that upgrades one RPM from our source list alone.
func UpgradeCommand(m deps.Manager, enter []string, name string) string {
	return command(m, enter, "upgrade", "-y", name)
}

// IndexCommand returns the shell line that reads the index of our source list alone.
func IndexCommand(m deps.Manager, enter []string) string {
	if m == deps.Apt {
		// Without the option, apt would drop what it knows of every other source.
		return command(m, enter, "update", "--no-list-cleanup")
	}
	return command(m, enter, "makecache", "-y") // yum asks before it first uses a pinned key
}

// InstallHint is the install command for when no package is named yet.
func InstallHint(m deps.Manager) string { return command(m, nil, "install", "NAME") }

func command(m deps.Manager, enter []string, args ...string) string {
	alone := []string{string(m), "--disablerepo=*", "--enablerepo=" + ourID + "*"}
	if m == deps.Apt {
		alone = []string{"apt-get", "-o", "Dir::Etc::SourceList=" + OurListFile, "-o", "Dir::Etc::SourceParts=/dev/null"}
	}
	return words.Command(slices.Concat(enter, alone, args)...)
}

// Plain says whether a path can stand in one of apt's options, where it has no escapes.
func Plain(name string) bool { return escape(name) == name }

// plainURL has nothing that would end a word, start a comment or name a variable in a source list, and no password.
var plainURL = regexp.MustCompile(`^https?://[\w.:\[\]-]+(/[\w.:%+~/-]*)?$`)

// CheckURL refuses an address that cannot stand in a source list, which every user of the node can read.
func CheckURL(address string) error {
	if !plainURL.MatchString(address) {
		return words.Errorf("expected an address such as http://10.0.0.5:8080/path, with no password, query or variable; write any other special character as %%XX")
	}
	return nil
}

func (r Repository) address(dir string) string {
	if r.URL == "" {
		return "file://" + escape(dir)
	}
	return strings.TrimSuffix(r.URL+escape(dir), "/")
}

func (r Repository) yumSection(number int) string {
	id := ourID
	if number > 1 {
		id = fmt.Sprintf("%s-%d", ourID, number)
	}
	// With a warm cache, yum would go on listing the packages of an image that is no longer there.
	text := fmt.Sprintf("\n[%s]\nname=%s\nbaseurl=%s\nenabled=1\nmetadata_expire=0\nskip_if_unavailable=0\n", id, id, r.address(r.Dir))
	setting := map[bool]int{false: 0, true: 1}
	text += fmt.Sprintf("repo_gpgcheck=%d\ngpgcheck=%d\n", setting[r.Pinned], setting[r.Verify])
	var keys []string
	if r.Verify {
		keys = escapeAll(r.Keys)
	}
	if r.Pinned {
		keys = append(keys, OurKeyFile(deps.Dnf))
	}
	if len(keys) > 0 {
		text += "gpgkey=file://" + strings.Join(keys, " file://") + "\n"
	}
	return text
}

func (r Repository) aptLine() string {
	options := "check-valid-until=no" // the Release file of an image is as old as the image
	switch {
	case r.Pinned:
		options = "signed-by=" + OurKeyFile(deps.Apt) + " " + options
	case !r.Verify:
		options = "trusted=yes " + options
	case len(r.Keys) > 0:
		options = "signed-by=" + strings.Join(escapeAll(r.Keys), ",") + " " + options
	}
	line := []string{"deb", "[" + options + "]"}
	dir := r.Dir
	if unescape(dir) != dir {
		dir = strings.ReplaceAll(dir, "%", "%25") // apt decodes twice
	}
	line = append(line, r.address(dir))
	if r.Suite == "" {
		line = append(line, "./")
	} else {
		line = append(line, escape(r.Suite))
		line = append(line, escapeAll(r.Components)...)
	}
	return strings.Join(line, " ") + "\n"
}

// escape spells every byte as %XX that is not safe in each of the formats: "$" is a variable and "," a separator for yum.
func escape(text string) string {
	var out strings.Builder
	for _, c := range []byte(text) {
		if onlyOf(string(rune(c)), "/._-") {
			out.WriteByte(c)
		} else {
			fmt.Fprintf(&out, "%%%02X", c)
		}
	}
	return out.String()
}

func escapeAll(texts []string) []string {
	escaped := make([]string, len(texts))
	for i, text := range texts {
		escaped[i] = escape(text)
	}
	return escaped
}
