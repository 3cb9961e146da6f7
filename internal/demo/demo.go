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

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/gather"
	"github.com/gapready/gapready/internal/pack"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/iso"
	"github.com/gapready/gapready/osdetect"
)

// Scene is the paths of what Build made.
type Scene struct {
	Bundle string
	// Root is the CentOS 7.8 node's tree, and Facts that node with its installed packages.
	Root, Facts string
	// Fleet is a folder of facts files, and Mirror a repository with the package that two of its nodes lack.
	Fleet, Mirror string
}

// Build fills an empty folder.
func Build(ctx context.Context, dir string) (Scene, error) {
	scene := Scene{
		Bundle: filepath.Join(dir, "kubesphere-all-offline-v2.1.1"),
		Root:   filepath.Join(dir, "node"),
		Facts:  filepath.Join(dir, "master3.json"),
		Fleet:  filepath.Join(dir, "fleet"),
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
	for _, group := range groups {
		installed, err := installedSet(group.release == updated, group.without...)
		if err != nil {
			return err
		}
		for name := range strings.FieldsSeq(group.names) {
			if err := writeRoot(scene.Root, name, group.release); err != nil {
				return err
			}
			if err := writeFacts(ctx, scene, name, installed); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeFacts stores the facts of the tree as it now is, with that installed set.
func writeFacts(ctx context.Context, scene Scene, name string, installed *deps.Installed) error {
	node := gather.Node(ctx, rootfs.Root(scene.Root), "amd64", nil)
	node.Installed = installed
	node.InstalledError = ""
	node.System.Live = true // the tree stands for a running node
	var text bytes.Buffer
	if err := report.WriteJSON(&text, node); err != nil {
		return err
	}
	return errors.Join(
		writeFile(filepath.Join(scene.Fleet, name+".json"), text.Bytes()),
		writeFile(scene.Facts, text.Bytes()),
	)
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
