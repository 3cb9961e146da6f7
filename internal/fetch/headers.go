package fetch

import (
	"bufio"
	"errors"
	"io/fs"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/fetch/pick"
	"github.com/gapready/gapready/internal/rpm/rpmfile"
)

// tooNewForRPM returns the nodes on which yum 3 would resolve, and rpm then refuse a package. No index tells of that.
func tooNewForRPM(files fs.FS, index *deps.Index, nodes []pick.Node) ([]pick.Failure, error) {
	var failures []pick.Failure
	for _, node := range nodes {
		if node.Request.Manager != deps.Yum {
			continue
		}
		var problems []string
		for _, path := range deps.Resolve(node.Installed, index, node.Request).Files {
			features, err := featuresOf(files, path)
			if errors.Is(err, fs.ErrNotExist) { // it is in the bundle's ISO, on the other side of the gap
				continue
			}
			if err != nil {
				return nil, err
			}
			if lacked := node.Installed.LackedFeatures(features); len(lacked) > 0 {
				problems = append(problems, words.Sprintf("the install needs %s, which needs %s; this node's rpm is too old for that", path, strings.Join(lacked, ", ")))
			}
		}
		if len(problems) > 0 {
			failures = append(failures, pick.Failure{Node: node, Result: deps.Result{Verdict: deps.Blocked, Problems: problems}})
		}
	}
	return failures, nil
}

func featuresOf(files fs.FS, path string) ([]string, error) {
	file, err := files.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	header, err := rpmfile.ReadHeader(bufio.NewReader(file), info.Size())
	if err != nil {
		return nil, err
	}
	return header.Features(), nil
}
