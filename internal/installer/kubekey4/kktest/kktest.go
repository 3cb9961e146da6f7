// Package kktest makes stand-ins for KubeKey 4's binary and for charts, for tests.
package kktest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

const source = `package main

import "embed"

//go:embed playbooks roles
var playbooks embed.FS

var release string

func main() {
	text, _ := playbooks.ReadFile(release)
	println(len(text))
}
`

// Program builds a stripped Linux program that embeds files under playbooks/ and roles/ as kk does, and returns its bytes.
func Program(t testing.TB, release, arch string, files map[string]string) []byte {
	t.Helper()
	folder := t.TempDir()
	all := map[string]string{"main.go": source, "go.mod": "module github.com/kubesphere/kubekey/v4\n\ngo 1.25\n"}
	maps.Copy(all, files)
	for name, text := range all {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags", "-s -w -X main.release="+release, "-o", "kk")
	build.Dir, build.Env = folder, append(os.Environ(), "GOOS=linux", "GOARCH="+arch)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	program, err := os.ReadFile(filepath.Join(folder, "kk"))
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// Chart packs files as a Helm chart. Those of a later map replace those of an earlier.
func Chart(layers ...map[string]string) []byte {
	files := map[string]string{}
	for _, layer := range layers {
		for name, text := range layer {
			files["chart/"+name] = text
		}
	}
	return Tarball(files)
}

// Tarball returns a .tar.gz of the files.
func Tarball(files map[string]string) []byte {
	var packed bytes.Buffer
	stream := gzip.NewWriter(&packed)
	archive := tar.NewWriter(stream)
	for _, name := range slices.Sorted(maps.Keys(files)) { // writing to memory cannot fail
		_ = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(files[name]))})
		_, _ = archive.Write([]byte(files[name]))
	}
	_ = archive.Close()
	_ = stream.Close()
	return packed.Bytes()
}
