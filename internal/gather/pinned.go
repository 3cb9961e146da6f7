package gather

import (
	"io/fs"
	"path"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/repo/indexkey"
	"github.com/gapready/gapready/osdetect"
)

// serverKey returns the key that gapready serve offers, in the form that the node reads. It is nil unless that key signed every index.
func serverKey(files fs.FS, info facts.RepositoryInfo, isApt bool) []byte {
	key := readIndexKey(files, path.Join(info.Sources[0].Dir, indexkey.ServedName))
	for _, source := range info.Sources {
		if !signedBy(key, files, info.Family, source) {
			return nil
		}
	}
	encode := key.Armored
	if isApt {
		encode = key.Binary
	}
	data, err := encode()
	if err != nil {
		return nil
	}
	return data
}

// whyPinnedKeyFails says why yum refuses the index of a source that pins the key of gapready serve, or nothing.
func (p prober) whyPinnedKeyFails(files fs.FS) string {
	keyFile := sources.OurKeyFile(p.manager)
	if signedBy(readIndexKey(p.root, keyFile), files, osdetect.RPM, facts.RepositorySource{Dir: "."}) {
		return ""
	}
	return words.Sprintf("its index is not signed by the key in %s", keyFile)
}

// readIndexKey returns nil for a key that cannot be read.
func readIndexKey(files fs.FS, name string) *indexkey.Key {
	data, _ := textfile.ReadRaw(files, name, textfile.MaxConfigSize)
	key, _ := indexkey.Parse(data)
	return key
}

// signedBy reports whether the key signed the source's index. An index or signature that cannot be read does not verify. key may
// be nil.
func signedBy(key *indexkey.Key, files fs.FS, family osdetect.Family, source facts.RepositorySource) bool {
	if key == nil {
		return false
	}
	indexName, signatureName := source.SignedIndex(family)
	index, _ := textfile.ReadRaw(files, indexName, textfile.MaxConfigSize)
	signature, _ := textfile.ReadRaw(files, signatureName, textfile.MaxConfigSize)
	return key.Signed(index, signature)
}
