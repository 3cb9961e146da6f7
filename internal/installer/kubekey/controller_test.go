package kubekey

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/stock/files"
)

func subjectsOf(plan *installer.Plan) string {
	var subjects []string
	for _, finding := range plan.Findings {
		subjects = append(subjects, finding.Subject)
	}
	return strings.Join(subjects, " ")
}

func TestTheControllerMustStartKK(t *testing.T) {
	for _, c := range []struct {
		name  string
		files map[string]string
		want  string
	}{
		{"a program", map[string]string{"kk": rig.EmptyProgram}, ""},
		{"a copy that lost its mode", map[string]string{"kk": "text"}, "controller/kk"},
		{"a file in the place of the work folder", map[string]string{"kk": rig.EmptyProgram, "kubekey": "text"}, "controller/work-folder"},
	} {
		t.Run(c.name, func(t *testing.T) {
			bundle := &Bundle{Request: installer.Request{Top: t.TempDir()}, Work: &files.Folder{Dir: "kubekey/kubekey"}}
			rig.Write(t, bundle.Top, c.files)
			var plan installer.Plan
			if bundle.CheckController(&plan); subjectsOf(&plan) != c.want {
				t.Errorf("got %+v, want %q", plan.Findings, c.want)
			}
		})
	}
}

func TestTheControllerIsAHostOfVersion4(t *testing.T) {
	for _, c := range []struct{ name, file, content, want string }{
		{"a usual machine", "bin/sh", "-> bash", ""},
		{"sh is dash", "bin/sh", "-> dash", "controller/shell"},
		{"no secure_path", "etc/sudoers", "root ALL=(ALL) ALL\n", "controller/sudoers"},
		{"no tar", "bin/tar", "-> absent", "controller/tar"},
	} {
		t.Run(c.name, func(t *testing.T) {
			tree := map[string]string{"bin/sudo": "", "bin/tar": "", "bin/bash": "", "bin/dash": "", "bin/sh": "-> bash", "etc/sudoers": "Defaults secure_path=/bin\n"}
			tree[c.file] = c.content
			root := filepath.Join(t.TempDir(), "root")
			rig.Write(t, root, tree)
			var plan installer.Plan
			if CheckLocalHost(&plan, rootfs.Root(root), "/bin/sh", "sudo", "tar"); subjectsOf(&plan) != c.want {
				t.Errorf("got %+v, want %q", plan.Findings, c.want)
			}
		})
	}
}
