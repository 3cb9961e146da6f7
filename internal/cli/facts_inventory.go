package cli

import (
	"bytes"
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/run"
)

// runOnInventory writes a file for each node. That of a node which is down says so, and replaces any older one.
func (f *factsFlags) runOnInventory(ctx context.Context, env *environment) (int, error) {
	if f.file == "" || f.file == "-" || f.name != "" {
		return exitUsage, words.Errorf("with -i, facts writes a file for each node under the inventory's name for it: give -o FOLDER, and no --name")
	}
	nodes, err := run.FactsOfInventory(ctx, f.options, env.progress())
	if err != nil {
		return exitUsage, err
	}
	if err := os.MkdirAll(f.file, 0o755); err != nil {
		return exitUsage, words.Errorf("cannot write %s: %w", f.file, words.Cause(err))
	}
	var unreached []error
	for _, node := range nodes {
		if node.Unreachable != "" {
			unreached = append(unreached, words.Errorf("no facts of %s: %s", node.Name, node.Unreachable))
		}
		if err := writeFactsIn(f.file, node); err != nil {
			return exitUsage, err
		}
	}
	if len(unreached) > 0 {
		return exitUnknown, errors.Join(unreached...)
	}
	return exitOK, nil
}

func writeFactsIn(folder string, node *facts.Node) error {
	var content bytes.Buffer
	if err := report.WriteJSON(&content, node); err != nil {
		return err
	}
	return writeOutput(filepath.Join(folder, url.PathEscape(node.Name)+".json"), content.Bytes())
}
