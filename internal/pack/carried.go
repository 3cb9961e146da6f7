package pack

import (
	"bytes"
	"encoding/xml"
	"errors"
	"slices"
	"time"
)

// carried is what the sources' indexes say that their packages do not.
type carried struct {
	// groups are the insides of <comps> elements, and modules are YAML streams.
	groups, modules [][]byte
	// released is the newest date of a Release file.
	released time.Time
}

func (c *carried) addGroups(text []byte) error {
	var comps struct {
		XMLName xml.Name `xml:"comps"`
		Inside  []byte   `xml:",innerxml"`
	}
	if err := xml.Unmarshal(text, &comps); err != nil {
		return err
	}
	c.groups = appendNew(c.groups, comps.Inside)
	return nil
}

func (c *carried) addModules(text []byte) error {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	if !bytes.Contains(text, []byte("modulemd")) {
		return errors.New("it is not module metadata")
	}
	// Streams can follow one another only if each marks the start of its first document.
	if !bytes.HasPrefix(text, []byte("---")) && !bytes.HasPrefix(text, []byte("%")) {
		text = append([]byte("---\n"), text...)
	}
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	c.modules = appendNew(c.modules, text)
	return nil
}

func appendNew(texts [][]byte, text []byte) [][]byte {
	if slices.ContainsFunc(texts, func(known []byte) bool { return bytes.Equal(known, text) }) {
		return texts
	}
	return append(texts, text)
}

func (c *carried) groupsDocument() []byte {
	if len(c.groups) == 0 {
		return nil
	}
	return slices.Concat([]byte(xmlDeclaration+"\n<comps>"), slices.Concat(c.groups...), []byte("</comps>\n"))
}

func (c *carried) modulesDocument() []byte {
	if len(c.modules) == 0 {
		return nil
	}
	return slices.Concat(c.modules...)
}
