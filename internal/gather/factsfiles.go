package gather

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

// FactsFiles reads nodes from facts files and from folders of them.
func FactsFiles(paths []string) ([]*facts.Node, error) {
	var files []string
	for _, path := range paths {
		found, err := factsFilesAt(path)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	var decoder facts.Decoder
	var nodes []*facts.Node
	fileOf := map[string]string{}
	for _, file := range files {
		node, err := readFacts(&decoder, file)
		if err != nil {
			return nil, words.Errorf("cannot read the facts file %s: %w", file, words.Cause(err))
		}
		if other, taken := fileOf[node.Name]; taken {
			return nil, words.Errorf("%s and %s are both for a node named %q; remove one, or name the nodes apart with `gapready facts --name`",
				other, file, node.Name)
		}
		fileOf[node.Name] = file
		nodes = append(nodes, node)
	}
	return nodes, nil
}

// factsFilesAt takes every file of a folder that might be a node, so that none is left out unnoticed.
func factsFilesAt(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, words.Errorf("cannot read facts from %s: %w", path, words.Cause(err))
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	files, err := factsFilesIn(path, true)
	if err == nil && len(files) == 0 {
		err = words.Errorf("the folder %s holds no facts file; make them with `gapready facts > NODE.json` on each node", path)
	}
	return files, err
}

// factsFilesIn also looks in the folders below, but takes from those only what starts as a facts file does.
func factsFilesIn(dir string, named bool) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, words.Errorf("cannot list %s: %w", dir, words.Cause(err))
	}
	var files []string
	for _, entry := range entries {
		file := filepath.Join(dir, entry.Name())
		info, err := os.Stat(file)
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			below, err := factsFilesIn(file, false)
			if err != nil {
				return nil, err
			}
			files = append(files, below...)
		case err == nil && !info.Mode().IsRegular():
		case mayBeFacts(file, named):
			files = append(files, file)
		}
	}
	return files, nil
}

// mayBeFacts is false in the named folder only for a file that is plainly something else, such as a README.
func mayBeFacts(file string, named bool) bool {
	head, err := readHead(file, 64)
	text, _ := textfile.Decode(head)
	text = strings.Join(strings.Fields(text), "")
	if !named {
		return strings.HasPrefix(text, `{"schema":`)
	}
	if err != nil || text == "" {
		return true
	}
	return text[0] == '{' || slices.Contains([]string{".json", ".facts"}, strings.ToLower(filepath.Ext(file)))
}

// readFacts also takes a pipe, for `--facts <(ssh node gapready facts)`.
func readFacts(decoder *facts.Decoder, path string) (*facts.Node, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := textfile.ReadAll(file, facts.MaxFileSize)
	if err != nil {
		return nil, err
	}
	return decoder.Decode(data)
}
