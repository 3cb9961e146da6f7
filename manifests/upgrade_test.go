package manifests_test

import (
	"strings"
	"testing"

	"github.com/gapready/gapready/manifests"
)

func TestAProfileWithARemovedBlockIsRefusedWithTheUpgradeStep(t *testing.T) {
	for name, block := range map[string]string{
		"rows without a format": "install: {binaries: [{name: a, version: v1, path: a}], prerequisites: {programs: b}}",
		"a format":              "install: {format: kubekey-3}",
	} {
		_, err := manifests.Parse("mine.yaml", []byte("schema: 1\nname: mine\n"+block))
		if err == nil || !strings.Contains(err.Error(), "mine.yaml:3: install") || !strings.Contains(err.Error(), "Delete the block install") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
