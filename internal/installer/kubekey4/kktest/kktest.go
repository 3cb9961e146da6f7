// Package kktest makes stand-ins for KubeKey 4's binary and for charts, for tests.
package kktest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	_ "crypto/sha256" // for package digest
	_ "embed"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"
	"github.com/rogpeppe/go-internal/txtar"
)

//go:embed kk.txtar
var playbooks []byte

// Playbooks returns a small stand-in for the files that kk embeds.
func Playbooks() map[string]string {
	files := map[string]string{}
	for _, file := range txtar.Parse(playbooks).Files {
		files[file.Name] = string(file.Data)
	}
	return files
}

// Store returns the files of a work folder that holds and lists these images, one tag of each repository.
// Each is for amd64, and has its own name as its only layer.
func Store(names ...string) map[string]string {
	files := map[string]string{"manifests.yaml": "download: {images: {manifests: [" + strings.Join(names, ", ") + "]}}"}
	describe := func(folder, text, more string) string {
		files[folder+"/"+digest.FromString(text).String()] = text
		return fmt.Sprintf(`{"digest":%q,"size":%d%s}`, digest.FromString(text), len(text), more)
	}
	for _, name := range names {
		repository, tag, _ := strings.Cut(strings.Replace(name, "docker.io/", "registry-1.docker.io/", 1), ":")
		folder := "images/" + repository + "/manifests"
		manifest := `{"config":` + describe("images/blobs", `{"architecture":"amd64"}`, "") + `,"layers":[` + describe("images/blobs", name, "") + `]}`
		index := `{"manifests":[` + describe(folder, manifest, `,"platform":{"os":"linux","architecture":"amd64"}`) + `]}`
		describe(folder, index, "")
		files[folder+"/layout"] = fmt.Sprintf(`{%q:%q}`, tag, digest.FromString(index))
	}
	return files
}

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
