//go:build real

package cli_test

import (
	"path/filepath"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/gather"
)

func TestRealFactsOfAnInventoryAreWrittenForATrip(t *testing.T) {
	dir := t.TempDir()
	rig.Write(t, dir, map[string]string{"hosts.ini": "node1 ansible_connection=local\n"})
	folder := filepath.Join(dir, "facts")
	rig.Run(t, rig.Binary(t), "facts", "-i", filepath.Join(dir, "hosts.ini"), "-o", folder)
	stored, err := gather.FactsFiles(t.Context(), []string{folder})
	nodes := stored.Nodes
	if err != nil || len(nodes) != 1 || nodes[0].Name != "node1" || nodes[0].Installed == nil {
		t.Errorf("%+v, %v", nodes, err)
	}
}
