// Package demo builds a sample node, bundle and fleet, with no root, no network and no other program.
package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/gather"
	"github.com/gapready/gapready/internal/pack"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/site"
	"github.com/gapready/gapready/iso"
	"github.com/gapready/gapready/osdetect"
)

// Scene is the paths of what Build made.
type Scene struct {
	Bundle string
	// Root is the CentOS 7.8 node's tree, and Facts the site file of an all-in-one install on that node.
	Root, Facts string
	// Fleet is the site file of many nodes, and Mirror a repository with the package that two of them lack.
	Fleet, Mirror string
}

// Build fills an empty folder.
func Build(ctx context.Context, dir string) (Scene, error) {
	scene := Scene{
		Bundle: filepath.Join(dir, "kubesphere-all-offline-v2.1.1"),
		Root:   filepath.Join(dir, "node"),
		Facts:  filepath.Join(dir, "master3.json"),
		Fleet:  filepath.Join(dir, "fleet.json"),
		Mirror: filepath.Join(dir, "mirror"),
	}
	if err := buildRepos(filepath.Join(scene.Bundle, "Repos")); err != nil {
		return scene, err
	}
	if err := writeFile(filepath.Join(scene.Bundle, "scripts", "install.sh"), []byte("#!/bin/sh\necho 'A stand-in for the real installer.'\n")); err != nil {
		return scene, err
	}
	if err := buildFleet(ctx, scene); err != nil {
		return scene, err
	}
	return scene, writeMirror(scene.Mirror)
}

// buildRepos follows the listing of the real v2.1.1 package.
func buildRepos(repos string) error {
	if err := os.MkdirAll(repos, 0o755); err != nil {
		return err
	}
	errs := []error{
		pack.Sample(filepath.Join(repos, "centos-7.7-amd64.iso"), osdetect.RPM, centOSPackages(false)),
		writeCompanion(filepath.Join(repos, "k8s.iso"), "v1.15.5/README"),
		writeCompanion(filepath.Join(repos, "pip27.iso"), "README"),
		writeFile(filepath.Join(repos, "registry-images.tar"), []byte("A stand-in for the container images.\n")),
		os.Symlink("ubuntu-18.04.1-server-amd64.iso", filepath.Join(repos, "ubuntu-18.04.3-server-amd64.iso")),
	}
	for _, release := range []string{"7.4", "7.5", "7.6"} {
		errs = append(errs, os.Symlink("centos-7.7-amd64.iso", filepath.Join(repos, "centos-"+release+"-amd64.iso")))
	}
	for _, release := range []string{"16.04.5", "16.04.6", "18.04.1", "18.04.2"} {
		errs = append(errs, pack.Sample(filepath.Join(repos, "ubuntu-"+release+"-server-amd64.iso"), osdetect.Debian, ubuntuImage()))
	}
	return errors.Join(errs...)
}

func writeCompanion(path, name string) error {
	const text = "A stand-in for the real image.\n"
	var image bytes.Buffer
	open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
	entries := []iso.Entry{{Path: name, Mode: 0o644, Size: int64(len(text)), Open: open}}
	if err := iso.WriteEntries(&image, entries, "CDROM"); err != nil {
		return err
	}
	return writeFile(path, image.Bytes())
}

// buildFleet rewrites the one tree as each node in turn, and takes its facts. master3 comes last, so the tree stays as master3.
func buildFleet(ctx context.Context, scene Scene) error {
	const (
		old     = "7.7.1908"
		updated = "7.8.2003"
	)
	groups := []struct {
		names, release string
		without        []string
	}{
		{"master1 master2 worker01 worker02 worker03 worker04", old, nil},
		{"worker09 worker10", updated, []string{pinned.name}},
		{"worker05 worker06 worker07 worker08 master3", updated, nil},
	}
	var nodes []*facts.Node
	for _, group := range groups {
		installed, err := installedSet(group.release == updated, group.without...)
		if err != nil {
			return err
		}
		for name := range strings.FieldsSeq(group.names) {
			if err := writeRoot(scene.Root, name, group.release); err != nil {
				return err
			}
			node := gather.Node(ctx, rootfs.Root(scene.Root), "amd64", nil)
			node.Installed, node.InstalledError = installed, ""
			node.System.Live = true // the tree stands for a running node
			node.Taken = taken
			nodes = append(nodes, node)
		}
	}
	return errors.Join(writeSite(scene.Fleet, nodes), writeSite(scene.Facts, nodes[len(nodes)-1:]))
}

// taken is the date of the demo's facts. It is fixed, so that the demo prints the same every time.
var taken = time.Date(2026, time.January, 5, 9, 30, 0, 0, time.UTC)

// writeSite stores the nodes with a fresh controller, which has Python 2 and will take Ansible from the bundle.
func writeSite(file string, nodes []*facts.Node) error {
	const pip = "/data/kubesphere-all-offline-v2.1.1/Repos/pip27.iso"
	controller := facts.Controller{
		Looked: true, Required: true, Default: &facts.Python{Path: "/usr/bin/python", Version: [3]int{2, 7, 5}},
		Search: facts.Search{Ansible: true, Copies: []facts.Copy{{Path: pip, Member: "netaddr-0.7.19.tar.gz", Version: "0.7.19"}}},
	}
	var text bytes.Buffer
	if err := report.WriteJSON(&text, site.Site{Format: site.Format, Taken: taken, Controller: controller, Nodes: nodes}); err != nil {
		return err
	}
	return writeFile(file, text.Bytes())
}

func writeRoot(root, name, release string) error {
	const osRelease = "NAME=\"CentOS Linux\"\nVERSION=\"7 (Core)\"\nID=\"centos\"\nID_LIKE=\"rhel fedora\"\nVERSION_ID=\"7\"\n"
	return errors.Join(
		writeFile(filepath.Join(root, "etc/os-release"), []byte(osRelease)),
		writeFile(filepath.Join(root, "etc/centos-release"), fmt.Appendf(nil, "CentOS Linux release %s (Core)\n", release)),
		writeFile(filepath.Join(root, "etc/hostname"), []byte(name+"\n")),
	)
}

// writeMirror makes a repository of CentOS 7.8, by way of an ISO.
func writeMirror(folder string) error {
	file := folder + ".iso"
	if err := pack.Sample(file, osdetect.RPM, centOSPackages(true)); err != nil {
		return err
	}
	defer os.Remove(file)
	image, err := iso.Open(file)
	if err != nil {
		return err
	}
	defer image.Close()
	return os.CopyFS(folder, image)
}

func writeFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}
