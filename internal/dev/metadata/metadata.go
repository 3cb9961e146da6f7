// Package metadata writes the indexes of made-up repositories, for tests.
package metadata

import (
	"crypto/sha256"
	"fmt"
	"html"
	"strings"

	"github.com/gapready/gapready/internal/deps"
)

// packageFile starts every package file in a made-up repository.
const packageFile = "package"

// YumRepository returns the files of a repository of made-up packages, with plain metadata.
// More holds further metadata by kind, such as "modules".
func YumRepository(packages []*deps.Package, more map[string]string) map[string]string {
	files := map[string]string{}
	var primary, lists strings.Builder
	for _, p := range packages {
		name := fmt.Sprintf("%s-%s.%s.rpm", p.Name, p.Version, p.Arch)
		files[name] = packageFile + p.String() + p.Arch
		id := sha256.Sum256([]byte(files[name]))
		fmt.Fprintf(&primary, `<package type="rpm"><name>%s</name><arch>%s</arch><version %s/><checksum type="sha256" pkgid="YES">%x</checksum>`+
			`<size package="%d"/><location href="%s"/><format>`, p.Name, p.Arch, versionAttributes(p.Version), id, len(files[name]), name)
		fmt.Fprintf(&lists, `<package pkgid="%x" name="%s" arch="%s"><version %s/>`, id, p.Name, p.Arch, versionAttributes(p.Version))
		primary.WriteString(entries("provides", p.Name+" = "+p.Version+deps.ListSeparator+p.Provides) +
			entries("requires", p.Requires) + entries("conflicts", p.Conflicts) + entries("obsoletes", p.Replaces) +
			entries("recommends", p.Recommends) + entries("supplements", p.Supplements))
		for file := range strings.FieldsSeq(p.Files) {
			if fmt.Fprintf(&lists, "<file>%s</file>", file); deps.InPrimary(file) {
				fmt.Fprintf(&primary, "<file>%s</file>", file)
			}
		}
		primary.WriteString("</format></package>\n")
		lists.WriteString("</package>\n")
	}
	repomd := `<repomd xmlns="http://linux.duke.edu/metadata/repo">`
	add := func(kind, text string) {
		files["repodata/"+kind+".xml"] = text
		repomd += fmt.Sprintf(`<data type="%s"><checksum type="sha256">%x</checksum><location href="repodata/%[1]s.xml"/></data>`, kind, sha256.Sum256([]byte(text)))
	}
	add("primary", fmt.Sprintf(`<metadata xmlns="http://linux.duke.edu/metadata/common" xmlns:rpm="http://linux.duke.edu/metadata/rpm" packages="%d">%s</metadata>`, len(packages), &primary))
	add("filelists", fmt.Sprintf(`<filelists xmlns="http://linux.duke.edu/metadata/filelists" packages="%d">%s</filelists>`, len(packages), &lists))
	for kind, text := range more {
		add(kind, text)
	}
	files["repodata/repomd.xml"] = repomd + "</repomd>"
	return files
}

func versionAttributes(version string) string {
	epoch, rest, found := strings.Cut(version, ":")
	if !found {
		epoch, rest = "0", version
	}
	if upstream, release, found := strings.Cut(rest, "-"); found {
		return fmt.Sprintf(`epoch="%s" ver="%s" rel="%s"`, epoch, upstream, release)
	}
	return fmt.Sprintf(`epoch="%s" ver="%s"`, epoch, rest)
}

func entries(kind, list string) string {
	flags := map[string]string{"=": "EQ", "<": "LT", "<=": "LE", ">": "GT", ">=": "GE"}
	var xml string
	for entry := range strings.SplitSeq(list, deps.ListSeparator) {
		if parts := strings.Fields(entry); len(parts) == 3 && entry[0] != '(' {
			xml += fmt.Sprintf(`<rpm:entry name="%s" flags="%s" %s/>`, parts[0], flags[parts[1]], versionAttributes(parts[2]))
		} else if entry != "" {
			xml += fmt.Sprintf(`<rpm:entry name="%s"/>`, html.EscapeString(entry))
		}
	}
	return fmt.Sprintf("<rpm:%s>%s</rpm:%[1]s>", kind, xml)
}

// AptRepository returns the files of a flat repository of made-up packages, with a plain index.
func AptRepository(packages []*deps.Package) map[string]string {
	files := map[string]string{}
	var index strings.Builder
	for _, p := range packages {
		name := fmt.Sprintf("%s_%s_%s.deb", p.Name, p.Version, p.Arch)
		files[name] = packageFile
		fmt.Fprintf(&index, "%sFilename: ./%s\nSize: %d\nSHA256: %x\n\n", stanza(p), name, len(packageFile), sha256.Sum256([]byte(packageFile)))
	}
	files["Packages"] = index.String()
	return files
}

// DpkgStatus returns the status file of a node with these packages.
func DpkgStatus(packages []*deps.Package) string {
	var status strings.Builder
	for _, p := range packages {
		fmt.Fprintf(&status, "%sStatus: %s ok installed\n\n", stanza(p), map[bool]string{false: "install", true: "hold"}[p.Held])
	}
	return status.String()
}

func stanza(p *deps.Package) string {
	var text string
	for _, field := range [][2]string{
		{"Package", p.Name}, {"Version", p.Version}, {"Architecture", p.Arch}, {"Source", p.Source},
		{"Multi-Arch", []string{"", "same", "foreign", "allowed"}[p.MultiArch]},
		{"Priority", []string{"", "required", "important", "standard", "optional", "extra"}[p.Priority]},
		{"Essential", map[bool]string{true: "yes"}[p.Essential]},
		{"Provides", p.Provides}, {"Depends", p.Requires}, {"Conflicts", p.Conflicts}, {"Breaks", p.Breaks}, {"Replaces", p.Replaces},
		{"Recommends", p.Recommends},
	} {
		if field[1] != "" {
			text += field[0] + ": " + field[1] + "\n"
		}
	}
	return text
}
