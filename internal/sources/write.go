package sources

import (
	"fmt"
	"strings"

	"github.com/gapready/gapready/internal/words"
)

// The source lists that we write.
const (
	OurRepoFile = "/etc/yum.repos.d/gapready.repo"
	OurListFile = "/etc/apt/sources.list.d/gapready.list"
)

const (
	ourID  = "gapready"
	header = "# Written by gapready fix. gapready undo takes it away.\n"
)

// Repository is a repository in a folder of the node.
type Repository struct {
	Dir string
	// Suite and Components are set for an apt repository with a dists folder.
	Suite      string
	Components []string
	// Verify keeps signature checking on, with the key files in Keys, or else with those that the node trusts.
	Verify bool
	Keys   []string
}

// OurFile returns the node's path of the source list that we write for the manager.
func (m Manager) OurFile() string {
	if m == Apt {
		return OurListFile
	}
	return OurRepoFile
}

// Write returns a source list of the repositories. No name in them can end a word or a line.
func (m Manager) Write(repositories []Repository) []byte {
	text := header
	for i, repository := range repositories {
		if m == Apt {
			text += repository.aptLine()
		} else {
			text += repository.yumSection(i + 1)
		}
	}
	return []byte(text)
}

// InstallCommand returns the shell line that installs the packages from our source list alone.
// Without packages, it lists or indexes that source.
func (m Manager) InstallCommand(packages []string) string {
	if m != Apt {
		action := []string{"repolist"}
		if len(packages) > 0 {
			action = append([]string{"install", "-y"}, packages...)
		}
		return words.Command(append([]string{string(m), "--disablerepo=*", "--enablerepo=" + ourID + "*"}, action...)...)
	}
	aptGet := "apt-get -o Dir::Etc::SourceList=" + OurListFile + " -o Dir::Etc::SourceParts=/dev/null "
	// Without the last option, apt would drop what it knows of every other source.
	update := aptGet + "update --no-list-cleanup"
	if len(packages) == 0 {
		return update
	}
	return update + " && " + aptGet + "install -y --no-remove " + words.Command(packages...)
}

func (r Repository) yumSection(number int) string {
	id := ourID
	if number > 1 {
		id = fmt.Sprintf("%s-%d", ourID, number)
	}
	// With a warm cache, yum would go on listing the packages of an image that is no longer there.
	text := fmt.Sprintf("\n[%s]\nname=%s\nbaseurl=file://%s\nenabled=1\nmetadata_expire=0\nskip_if_unavailable=0\nrepo_gpgcheck=0\n",
		id, id, escape(r.Dir))
	if !r.Verify {
		return text + "gpgcheck=0\n"
	}
	text += "gpgcheck=1\n"
	if len(r.Keys) > 0 {
		text += "gpgkey=file://" + strings.Join(escapeAll(r.Keys), " file://") + "\n"
	}
	return text
}

func (r Repository) aptLine() string {
	line := []string{"deb"}
	if !r.Verify {
		// The Release file of an image is as old as the image.
		line = append(line, "[trusted=yes check-valid-until=no]")
	} else if len(r.Keys) > 0 {
		line = append(line, "[signed-by="+strings.Join(escapeAll(r.Keys), ",")+" check-valid-until=no]")
	} else {
		line = append(line, "[check-valid-until=no]")
	}
	dir := r.Dir
	if unescape(dir) != dir {
		dir = strings.ReplaceAll(dir, "%", "%25") // apt decodes twice
	}
	line = append(line, "file://"+escape(dir))
	if r.Suite == "" {
		line = append(line, "./")
	} else {
		line = append(append(line, escape(r.Suite)), escapeAll(r.Components)...)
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
