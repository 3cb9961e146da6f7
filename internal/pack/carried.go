package pack

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/rpm"
)

// carried is what the sources' indexes say that their packages do not.
type carried struct {
	// groups are the insides of <comps> elements, and modules are YAML streams.
	groups, modules []string
	// modular are the packages that the modules list, as name-epoch:version-release.arch.
	modular []string
	// released is the newest date of a Release file.
	released time.Time
}

func (c *carried) addGroups(text []byte) error {
	var comps struct {
		XMLName xml.Name `xml:"comps"`
		Inside  string   `xml:",innerxml"`
	}
	if err := xml.Unmarshal(text, &comps); err != nil {
		return err
	}
	c.groups = lists.AppendNew(c.groups, comps.Inside)
	return nil
}

func (c *carried) addModules(text []byte) error {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	modules, err := rpm.ReadModules(bytes.NewReader(text))
	if err != nil {
		return err
	}
	for _, build := range modules.Builds {
		c.modular = append(c.modular, build.Artifacts...)
	}
	// Streams can follow one another only if each marks the start of its first document.
	if !bytes.HasPrefix(text, []byte("---")) && !bytes.HasPrefix(text, []byte("%")) {
		text = append([]byte("---\n"), text...)
	}
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	c.modules = lists.AppendNew(c.modules, string(text))
	return nil
}

func (c *carried) groupsDocument() []byte {
	if len(c.groups) == 0 {
		return nil
	}
	return []byte(xmlDeclaration + "\n<comps>" + strings.Join(c.groups, "") + "</comps>\n")
}

func (c *carried) modulesDocument() []byte {
	if len(c.modules) == 0 {
		return nil
	}
	return []byte(strings.Join(c.modules, ""))
}

// orphans returns a note on the modular packages that no module lists, if there are any.
func (c *carried) orphans(members []*member) []string {
	listed := map[string]bool{}
	for _, artifact := range c.modular {
		listed[artifact] = true
	}
	var labels []string
	for _, m := range members {
		p := m.rpm
		if p == nil || p.Module == "" {
			continue
		}
		artifact := fmt.Sprintf("%s-%d:%s-%s.%s", p.Name, p.Epoch, p.Version, p.Release, p.Arch)
		if !listed[artifact] {
			labels = append(labels, m.label)
		}
	}
	if len(labels) == 0 {
		return nil
	}
	return []string{words.Plural(len(labels),
		"dnf will refuse %d modular package that no source has module metadata for: %s. Add the repodata folder of the repository that they came from.",
		"dnf will refuse %d modular packages that no source has module metadata for: %s. Add the repodata folder of the repository that they came from.",
		len(labels), words.List(labels, mostNamed))}
}
