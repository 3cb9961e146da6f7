package pack

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/rpm/rpmfile"
)

const yumNamespace = "http://linux.duke.edu/metadata/"

// yumIndex returns repodata/. It uses gzip and SHA-256, so that yum 3 reads it.
func yumIndex(members []*member, kept carried, now time.Time) []document {
	var primary, filelists, other *compressed
	var writing sync.WaitGroup
	writing.Go(func() {
		primary = packageList(members, "metadata", `xmlns="`+yumNamespace+`common" xmlns:rpm="`+yumNamespace+`rpm"`, writePrimary)
	})
	writing.Go(func() {
		filelists = packageList(members, "filelists", `xmlns="`+yumNamespace+`filelists"`, writeFileList)
	})
	writing.Go(func() { other = packageList(members, "otherdata", `xmlns="`+yumNamespace+`other"`, writeOther) })
	writing.Wait()
	repomd := repomd{now: now}
	repomd.add("primary", "primary.xml.gz", primary.data, primary)
	repomd.add("filelists", "filelists.xml.gz", filelists.data, filelists)
	repomd.add("other", "other.xml.gz", other.data, other)
	if groups := kept.groupsDocument(); groups != nil {
		zipped := compress(groups)
		repomd.add("group", "comps.xml", groups, nil)
		repomd.add("group_gz", "comps.xml.gz", zipped.data, zipped)
	}
	if modules := kept.modulesDocument(); modules != nil {
		zipped := compress(modules)
		repomd.add("modules", "modules.yaml.gz", zipped.data, zipped)
	}
	return repomd.finish()
}

// repomd gathers the files of repodata/ and the list of them.
type repomd struct {
	now   time.Time
	list  xmlText
	files []document
}

func (r *repomd) add(kind, name string, data []byte, inner *compressed) {
	sum := fmt.Sprintf("%x", sha256.Sum256(data))
	// The checksum in the name keeps a cache from mixing this index with an earlier image's.
	file := document{"repodata/" + sum + "-" + name, data}
	r.files = append(r.files, file)
	r.list.line(`<data type="%s">`, kind)
	r.list.line(`  <checksum type="sha256">%s</checksum>`, sum)
	if inner != nil {
		r.list.line(`  <open-checksum type="sha256">%x</open-checksum>`, inner.plainSum.Sum(nil))
	}
	r.list.line(`  <location href="%s"/>`, file.name)
	r.list.line(`  <timestamp>%d</timestamp>`, r.now.Unix())
	r.list.line(`  <size>%d</size>`, len(data))
	if inner != nil {
		r.list.line(`  <open-size>%d</open-size>`, inner.plainSize)
	}
	r.list.line(`</data>`)
}

func (r *repomd) finish() []document {
	var text xmlText
	text.line(xmlDeclaration)
	text.line(`<repomd xmlns="%srepo" xmlns:rpm="%[1]srpm">`, yumNamespace)
	text.line(`<revision>%d</revision>`, r.now.Unix())
	text = append(text, r.list...)
	text.line(`</repomd>`)
	return append(r.files, document{"repodata/repomd.xml", text})
}

func packageList(members []*member, root, namespaces string, write func(*xmlText, *member)) *compressed {
	out := newCompressed()
	text := xmlText(fmt.Sprintf("%s\n<%s %s packages=\"%d\">\n", xmlDeclaration, root, namespaces, len(members)))
	for _, m := range members {
		write(&text, m)
		out.add(text)
		text = text[:0]
	}
	text.line(`</%s>`, root)
	out.add(text)
	return out.finish()
}

func writePrimary(x *xmlText, m *member) {
	p := m.rpm
	x.line(`<package type="rpm">`)
	x.line(`  <name>%s</name>`, p.Name)
	x.line(`  <arch>%s</arch>`, p.Arch)
	writeVersion(x, p)
	x.line(`  <checksum type="sha256" pkgid="YES">%s</checksum>`, m.sha256)
	x.line(`  <summary>%s</summary>`, p.Summary)
	x.line(`  <description>%s</description>`, p.Description)
	x.line(`  <packager>%s</packager>`, p.Packager)
	x.line(`  <url>%s</url>`, p.URL)
	x.line(`  <time file="%d" build="%d"/>`, max(m.modified.Unix(), 0), p.BuildTime)
	x.line(`  <size package="%d" installed="%d" archive="%d"/>`, m.size, p.InstalledSize, p.ArchiveSize)
	x.line(`  <location href="%s"/>`, m.file)
	x.line(`  <format>`)
	x.line(`    <rpm:license>%s</rpm:license>`, p.License)
	x.line(`    <rpm:vendor>%s</rpm:vendor>`, p.Vendor)
	x.line(`    <rpm:group>%s</rpm:group>`, p.Group)
	x.line(`    <rpm:buildhost>%s</rpm:buildhost>`, p.BuildHost)
	x.line(`    <rpm:sourcerpm>%s</rpm:sourcerpm>`, p.SourceRPM)
	x.line(`    <rpm:header-range start="%d" end="%d"/>`, p.HeaderStart, p.HeaderEnd)
	writeDependencies(x, p)
	for _, file := range p.Files {
		if deps.InPrimary(file.Dir + file.Base) {
			writeFile(x, file)
		}
	}
	x.line(`  </format>`)
	x.line(`</package>`)
}

func writeFileList(x *xmlText, m *member) {
	startPackage(x, m)
	for _, file := range m.rpm.Files {
		writeFile(x, file)
	}
	x.line(`</package>`)
}

func writeOther(x *xmlText, m *member) {
	startPackage(x, m)
	// Readers sort by date, so entries of one day are spread a second apart, oldest first.
	changes := m.rpm.Changes
	var seconds uint64
	for i, change := range slices.Backward(changes) {
		sameDay := i+1 < len(changes) && change.Time == changes[i+1].Time
		if sameDay {
			seconds++
		} else {
			seconds = 0
		}
		x.line(`  <changelog author="%s" date="%d">%s</changelog>`, strings.TrimRight(change.Author, " "), change.Time+seconds, change.Text)
	}
	x.line(`</package>`)
}

func startPackage(x *xmlText, m *member) {
	x.line(`<package pkgid="%s" name="%s" arch="%s">`, m.sha256, m.name, m.arch)
	writeVersion(x, m.rpm)
}

func writeVersion(x *xmlText, p *rpmfile.Package) {
	x.line(`  <version epoch="%d" ver="%s" rel="%s"/>`, p.Epoch, p.Version, p.Release)
}

// writeFile does without fmt, since a DVD has a million files.
func writeFile(x *xmlText, file rpmfile.File) {
	start := `  <file>`
	if file.Folder {
		start = `  <file type="dir">`
	} else if file.Ghost {
		start = `  <file type="ghost">`
	}
	*x = append(*x, start...)
	*x = append(*x, escape(file.Dir+file.Base)...)
	*x = append(*x, "</file>\n"...)
}
