package rpm

import (
	"bytes"
	"encoding/xml"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
)

// IndexFile is one of the files that repomd.xml names.
type IndexFile struct {
	// Kind is primary, filelists, modules and so on.
	Kind string
	// Path is from the folder that holds repodata.
	Path string
	// Checksum is the hash's name, a colon and hex digits.
	Checksum string
}

// ParseRepomd reads repomd.xml.
func ParseRepomd(data []byte) ([]IndexFile, error) {
	var repomd struct {
		XMLName xml.Name `xml:"repomd"`
		Data    []struct {
			Type     string `xml:"type,attr"`
			Checksum struct {
				Type string `xml:"type,attr"`
				Sum  string `xml:",chardata"`
			} `xml:"checksum"`
			Location struct {
				Href string `xml:"href,attr"`
			} `xml:"location"`
		} `xml:"data"`
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, words.Errorf("it is empty")
	}
	if err := xml.Unmarshal(data, &repomd); err != nil {
		return nil, err
	}
	var files []IndexFile
	for _, entry := range repomd.Data {
		files = append(files, IndexFile{
			Kind:     entry.Type,
			Path:     entry.Location.Href,
			Checksum: entry.Checksum.Type + ":" + strings.TrimSpace(entry.Checksum.Sum),
		})
	}
	return files, nil
}
