package gather

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/site"
)

// StoredFacts is what the files of --facts hold.
type StoredFacts struct {
	Nodes []*facts.Node
	// Notes name the files and empty folders that are taken for no node's.
	Notes []facts.Note
	// Site is set if one of the files is a site file. Its nodes are among the Nodes.
	Site *site.Site
}

// FactsFiles reads nodes from facts files, from folders of them, and from a site file.
func FactsFiles(ctx context.Context, paths []string) (stored StoredFacts, err error) {
	var decoder facts.Decoder
	fileOf := map[string]string{}
	for _, path := range paths {
		found, err := stall.While(ctx, path, func() (factsListing, error) { return listFacts(ctx, path) })
		if err != nil {
			return StoredFacts{}, words.Errorf("cannot read facts from %s: %w", path, words.Cause(err))
		}
		if len(found.files) == 0 {
			return StoredFacts{}, words.Errorf("the folder %s holds no facts file; make them with `gapready facts > NODE.json` on each node", path)
		}
		for _, name := range found.passedOver {
			stored.Notes = append(stored.Notes, facts.Note{File: name, Text: words.Sprintf("%s holds no facts, so no node was checked from it.", name)})
		}
		for _, name := range found.empty {
			text := words.Sprintf("The folder %s is empty. If it was meant for a node's facts, that node was not checked.", name)
			stored.Notes = append(stored.Notes, facts.Note{File: name, Effect: facts.MayHideNode, Text: text})
		}
		for _, file := range found.files {
			if err := stored.add(ctx, &decoder, file, fileOf); err != nil {
				return StoredFacts{}, err
			}
		}
	}
	return stored, nil
}

// add reads one file. fileOf has the file of each node so far.
func (s *StoredFacts) add(ctx context.Context, decoder *facts.Decoder, file string, fileOf map[string]string) error {
	nodes, err := s.read(ctx, decoder, file)
	if err != nil {
		return words.Errorf("cannot read the facts file %s: %w", file, words.Cause(err))
	}
	for _, node := range nodes {
		if other, taken := fileOf[node.Name]; taken {
			return words.Errorf("%s and %s are both for a node named %q; remove one, or name the nodes apart with `gapready facts --name`",
				other, file, node.Name)
		}
		fileOf[node.Name] = file
		s.Nodes = append(s.Nodes, node)
	}
	return nil
}

// read reads the nodes in a facts file or a site file. The file may be a pipe, as in `--facts <(ssh node gapready facts)`.
func (s *StoredFacts) read(ctx context.Context, decoder *facts.Decoder, path string) ([]*facts.Node, error) {
	data, err := stall.ReadFile(ctx, path, facts.MaxFileSize)
	switch {
	case err != nil:
		return nil, err
	case !site.Is(data):
		node, err := decoder.Decode(data)
		return []*facts.Node{node}, err
	case s.Site != nil:
		return nil, words.Errorf("it is a second site file; give one")
	}
	if s.Site, err = site.Decode(data, decoder); err != nil {
		return nil, err
	}
	return s.Site.Nodes, nil
}

// factsListing divides what a folder holds.
type factsListing struct{ files, passedOver, empty []string }

// listFacts lists every file of a folder that might be a node's, so that a damaged one is refused by name.
func listFacts(ctx context.Context, path string) (factsListing, error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return factsListing{files: []string{path}}, err
	}
	search := factsSearch{ctx: ctx, visited: map[string]bool{}}
	if err := search.folder(path, true); err != nil {
		return factsListing{}, err
	}
	listing := factsListing{files: search.likely, passedOver: search.foreign, empty: search.empty}
	for _, file := range search.unclear {
		if slices.ContainsFunc(search.likely, func(other string) bool { return namedAlike(file, other) }) {
			listing.files = append(listing.files, file)
		} else {
			listing.passedOver = append(listing.passedOver, file)
		}
	}
	return listing, nil
}

// namedAlike says whether one loop over the nodes may have written both files:
// node1.txt and node2.txt, or node1/facts and node2/facts. What that loop caught may be only an error of ssh.
func namedAlike(a, b string) bool {
	if filepath.Dir(a) == filepath.Dir(b) {
		return filepath.Ext(a) == filepath.Ext(b)
	}
	return filepath.Base(a) == filepath.Base(b)
}

type factsSearch struct {
	ctx     context.Context
	visited map[string]bool
	// These divide the files by what they show of themselves.
	likely, unclear, foreign []string
	empty                    []string
}

func (s *factsSearch) folder(dir string, named bool) error {
	if s.visited[resolve(dir)] {
		return nil // links lead in a circle
	}
	s.visited[resolve(dir)] = true
	entries, err := os.ReadDir(dir)
	if err != nil {
		return words.Errorf("cannot list %s: %w", dir, words.Cause(err))
	}
	if len(entries) == 0 {
		s.empty = append(s.empty, dir)
	}
	for _, entry := range entries {
		if isNeverFacts(entry.Name()) {
			continue
		}
		file := filepath.Join(dir, entry.Name())
		info, err := stall.Do(s.ctx, func() (os.FileInfo, error) { return os.Stat(file) })
		switch {
		case stall.Is(err):
			return words.Errorf("cannot access %s: %w", file, err)
		case err == nil && info.IsDir():
			if err := s.folder(file, false); err != nil {
				return err
			}
		default:
			s.file(file, named)
		}
	}
	return nil
}

// isNeverFacts reports whether a name is that of a hidden file, lost+found or a README. ".json" is what `> $NODE.json` writes
// when NODE is not set.
func isNeverFacts(name string) bool {
	isHidden := strings.HasPrefix(name, ".") && name != ".json"
	return isHidden || name == "lost+found" || strings.HasPrefix(strings.ToUpper(name), "README")
}

// file decides whether a file may hold a node's facts. Any JSON in the named folder counts. The folders below it may hold other
// programs' too.
func (s *factsSearch) file(file string, inNamedFolder bool) {
	const start = `{"schema":`
	const longestBanner = 16 << 10
	head, err := readHead(file, longestBanner)
	text, _ := textfile.Decode(head)
	text = strings.Join(strings.Fields(text), "")
	isCutShort := strings.HasPrefix(start, text)
	isJSON := strings.HasPrefix(text, "{")
	switch {
	case err != nil, isCutShort, strings.Contains(text, start):
		s.likely = append(s.likely, file)
	case isJSON && !inNamedFolder && s.isOtherJSON(file):
		s.foreign = append(s.foreign, file)
	case isJSON, slices.Contains([]string{".json", ".facts"}, strings.ToLower(filepath.Ext(file))):
		s.likely = append(s.likely, file)
	default:
		s.unclear = append(s.unclear, file)
	}
}

// isOtherJSON reports whether a file is valid JSON with none of the keys that only facts have. A tool may have put the keys in any order.
func (s *factsSearch) isOtherJSON(file string) bool {
	data, err := stall.ReadFile(s.ctx, file, facts.MaxFileSize)
	text, _ := textfile.Decode(data)
	var keys map[string]json.RawMessage
	if err != nil || json.Unmarshal([]byte(text), &keys) != nil {
		return false
	}
	return keys["schema"] == nil && keys["installed"] == nil
}
