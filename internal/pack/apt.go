package pack

import (
	"crypto/md5"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/deb/debfile"
)

// releaseTime is how a Release file spells its date.
const releaseTime = "Mon, 02 Jan 2006 15:04:05 UTC"

// aptIndex returns the index of a flat repository.
func aptIndex(members []*member, kept carried, now time.Time) []document {
	var packages []byte
	for _, m := range members {
		packages = fmt.Appendln(packages, stanza(m))
	}
	lists := []document{{"Packages", packages}, {"Packages.gz", compress(packages).data}}
	var md5s, sha256s string
	for _, list := range lists {
		md5s += fmt.Sprintf("\n %x %d %s", md5.Sum(list.data), len(list.data), list.name)
		sha256s += fmt.Sprintf("\n %x %d %s", sha256.Sum256(list.data), len(list.data), list.name)
	}
	arches := groups(members, func(m *member) string { return m.arch })
	release := debfile.Control{
		{Name: "Date", Value: releaseDate(kept.released, now).UTC().Format(releaseTime)},
		{Name: "Architectures", Value: strings.Join(slices.Sorted(maps.Keys(arches)), " ")},
		{Name: "MD5Sum", Value: md5s},
		{Name: "SHA256", Value: sha256s},
	}
	return append(lists, document{"Release", []byte(release.String())})
}

// releaseDate is a day ago, because apt refuses a date in the future, and offline clocks are often wrong.
// But apt silently keeps its old lists if the date goes back, so it is always after the sources' own.
func releaseDate(newestSource, now time.Time) time.Time {
	yesterday := now.Add(-24 * time.Hour)
	if yesterday.After(newestSource) {
		return yesterday
	}
	return newestSource.Add(time.Second)
}

func stanza(m *member) debfile.Control {
	located := debfile.Control{
		{Name: "Filename", Value: "./" + m.file},
		{Name: "Size", Value: strconv.FormatInt(m.size, 10)},
		{Name: "MD5sum", Value: m.md5},
		{Name: "SHA1", Value: m.sha1},
		{Name: "SHA256", Value: m.sha256},
	}
	// Package comes first, since some readers take it for the start of a stanza.
	fields := debfile.Control{{Name: "Package", Value: m.name}}
	for _, field := range m.deb {
		// A package has no say in where it is or what its hashes are.
		setByIndex := located.Get(field.Name) != "" || strings.EqualFold(field.Name, "SHA512")
		if !setByIndex && !strings.EqualFold(field.Name, "Package") {
			fields = append(fields, field)
		}
	}
	return append(fields, located...)
}
