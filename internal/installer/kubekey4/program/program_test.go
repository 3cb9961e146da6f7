package program_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	_ "github.com/gapready/gapready/internal/dev/offline"
	"github.com/gapready/gapready/internal/installer/kubekey4/kktest"
	"github.com/gapready/gapready/internal/installer/kubekey4/program"
)

var files = map[string]string{
	"playbooks/create_cluster.yaml": "- hosts: [all]\n",
	"roles/r/files/empty":           "",
	// The compiler hashes a large file in another way.
	"roles/r/files/large": strings.Repeat("a large file\n", 500),
}

func read(data []byte) (*program.Program, error) {
	return program.Read(bytes.NewReader(data), int64(len(data)))
}

func TestAStrippedProgramOfEitherArchIsRead(t *testing.T) {
	for _, arch := range []string{"amd64", "arm64"} {
		t.Run(arch, func(t *testing.T) {
			got, err := read(kktest.Program(t, "v4.1.0-rc.2", arch, files))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(&program.Program{Release: "v4.1.0-rc.2", Files: files}, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestADamagedProgramIsRefusedWithItsCause(t *testing.T) {
	whole := kktest.Program(t, "v4.0.6", "amd64", files)
	tests := []struct {
		name string
		data []byte
		want string
	}{
		{"empty", nil, "cut short"},
		{"only its start", whole[:100], "cut short"},
		{"half", whole[:len(whole)/2], "cut short"},
		{"an error page", []byte("<html><body>404 Not Found</body></html>"), "not a Linux program"},
		{"a changed playbook", bytes.Replace(whole, []byte("hosts: [all]"), []byte("hosts: [all}"), 1), "create_cluster.yaml does not match"},
		{"another program", bytes.ReplaceAll(whole, []byte("playbooks/"), []byte("documents/")), "no playbooks"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if _, err := read(test.data); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("error %v, want %q", err, test.want)
			}
		})
	}
}
