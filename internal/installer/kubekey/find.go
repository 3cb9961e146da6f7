package kubekey

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/stall"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubekey/config"
)

// localInventory is what version 4 takes when it is given none.
const localInventory = `kind: Inventory
spec:
  groups:
    k8s_cluster: {hosts: [localhost]}
    kube_control_plane: {hosts: [localhost]}
    kube_worker: {hosts: [localhost]}
    etcd: {hosts: [localhost]}
`

// File is a file with settings. Its text holds passwords.
type File struct {
	// Name is relative to the top of the bundle, if the file lies there.
	Name, Text string
	// misencoded says that kk cannot read it as it was saved.
	misencoded bool
	// err is why it could not be read.
	err error
}

// Recognise returns the name of the profile that the named release or a config is for, or "".
func Recognise(ctx context.Context, request installer.Request) string {
	b := &Bundle{Request: request}
	named, _ := b.namedFiles(ctx) // Open reports it
	lying := b.filesInBundle(ctx)
	for _, fits := range []func(Version) bool{
		func(v Version) bool {
			return strings.HasPrefix(strings.TrimPrefix(request.Release, "v"), v.releasePrefix)
		},
		func(v Version) bool { return len(withKind(named, v.kinds...)) > 0 },
		func(v Version) bool { return len(withKind(lying, v.kinds...)) > 0 },
	} {
		for _, version := range []Version{Version3, Version4} {
			if fits(version) {
				return version.profile
			}
		}
	}
	return ""
}

// findConfig takes, for each kind of document, the first file that the user named, or else the only one in the bundle.
func (b *Bundle) findConfig(ctx context.Context) error {
	named, err := b.namedFiles(ctx)
	if err != nil {
		return err
	}
	lying := b.withoutSamples(b.filesInBundle(ctx))
	for _, kind := range b.version.kinds {
		candidates := withKind(named, kind)
		if len(candidates) == 0 {
			candidates = withKind(lying, kind)
			if err := refuseUnclear(kind, candidates, lying); err != nil {
				return err
			}
		}
		if len(candidates) > 0 {
			b.Files[kind] = candidates[0]
		}
	}
	foreign := withKind(slices.Concat(named, lying), config.Cluster, config.Inventory, config.Variables)
	switch {
	case len(b.Files) > 0:
		b.Parsed, b.unusable = b.parse()
	case len(foreign) > 0:
		b.unusable = words.Errorf("cannot use %s: it is for another major version of KubeKey", foreign[0].Name)
	}
	return nil
}

// refuseUnclear fails if several files may be meant, or if none was found and one that cannot be read may be it.
func refuseUnclear(kind config.Kind, candidates, lying []File) error {
	if len(candidates) > 1 {
		var names []string
		for _, file := range candidates {
			names = append(names, file.Name)
		}
		flag := "--config"
		if kind != config.Variables {
			flag = "-i"
		}
		return words.Errorf("the bundle has several files of kind %s: %s; name the one that the install will use with %s", kind, words.List(names, len(names)), flag)
	}
	for _, file := range lying {
		switch {
		case len(candidates) > 0:
		case file.err != nil:
			return words.Errorf("cannot open the config %s: %w", file.Name, words.Cause(file.err))
		case strings.TrimSpace(file.Text) == "":
			return words.Errorf("cannot use %s: the file is empty; copy it again, or move it out of the folder", file.Name)
		case config.IsUnclear(file.Text):
			return words.Errorf("cannot use %s: it needs the line `kind: %s`, and an apiVersion of kubekey.kubesphere.io; correct it, or move it out of the folder", file.Name, kind)
		}
	}
	return nil
}

func (b *Bundle) parse() (*config.Config, error) {
	var texts []string
	for _, kind := range b.version.kinds {
		file, found := b.Files[kind]
		if !found {
			continue
		}
		if _, err := config.Parse(file.Text); err != nil {
			return nil, words.Errorf("cannot use %s: %w", file.Name, err)
		}
		texts = append(texts, file.Text)
	}
	if _, listsHosts := b.Files[b.version.kinds[0]]; !listsHosts {
		texts = append(texts, localInventory)
	}
	return config.Parse(texts...)
}

func (b *Bundle) namedFiles(ctx context.Context) (files []File, err error) {
	if b.Config != "" {
		file := b.readFile(ctx, b.Config)
		if file.err != nil {
			return nil, words.Errorf("cannot open the config %s: %w", b.Config, words.Cause(file.err))
		}
		if !file.hasAny(config.Cluster, config.Inventory, config.Variables) {
			return nil, words.Errorf("cannot use %s as the config: it has no document of KubeKey's of kind Cluster, Config or Inventory", b.Config)
		}
		files = append(files, file)
	}
	if b.Inventory != "" {
		// What is wrong with an inventory is told when its nodes are visited.
		files = append(files, b.readFile(ctx, b.Inventory))
	}
	return files, nil
}

// filesInBundle reads the YAML files at the top of the bundle. It leaves out a large one that is not KubeKey's.
func (b *Bundle) filesInBundle(ctx context.Context) (files []File) {
	entries, _ := os.ReadDir(b.Top) // the search for ISOs reports it
	for _, entry := range entries {
		extension := strings.ToLower(filepath.Ext(entry.Name()))
		isYAML := extension == ".yaml" || extension == ".yml"
		if !isYAML || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		file := b.readFile(ctx, b.Path(entry.Name()))
		if !errors.Is(file.err, textfile.ErrTooLarge) || config.Is(startOf(b.Path(file.Name))) {
			files = append(files, file)
		}
	}
	return files
}

// startOf returns as much of a file as a config may hold.
func startOf(path string) string {
	file, err := rootfs.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, textfile.MaxConfigSize))
	text, _ := textfile.Decode(data)
	return text
}

// withoutSamples leaves out a config that still has the hosts which `kk create config` writes. Nobody has such a machine.
func (b *Bundle) withoutSamples(files []File) []File {
	isExample := func(host config.Host) bool {
		return host.Password == "Qcloud@123" && host.User == "ubuntu" && (host.Address == "172.16.0.2" || host.Address == "172.16.0.3")
	}
	return slices.DeleteFunc(files, func(file File) bool {
		if !strings.Contains(file.Text, "Qcloud@123") {
			return false
		}
		parsed, err := config.Parse(file.Text)
		isSample := err == nil && slices.ContainsFunc(parsed.Hosts, isExample)
		if isSample {
			b.sample = file.Name
		}
		return isSample
	})
}

func (b *Bundle) readFile(ctx context.Context, name string) File {
	path, err := filepath.Abs(name)
	if err != nil {
		return File{Name: name, err: err}
	}
	data, err := stall.Do(ctx, func() ([]byte, error) { return textfile.ReadRaw(rootfs.Live, path, textfile.MaxConfigSize) })
	text, _ := textfile.Decode(data)
	file := File{Name: path, Text: text, misencoded: !utf8.Valid(data) || slices.Contains(data, 0), err: err}
	if b.Top != "" && facts.Within(path, filepath.Clean(b.Top)) {
		file.Name, _ = filepath.Rel(b.Top, path) // both are absolute
	}
	return file
}

func (f File) hasAny(kinds ...config.Kind) bool {
	return f.err == nil && slices.ContainsFunc(kinds, func(kind config.Kind) bool { return config.Mentions(f.Text, kind) })
}

func withKind(files []File, kinds ...config.Kind) []File {
	return slices.DeleteFunc(slices.Clone(files), func(file File) bool { return !file.hasAny(kinds...) })
}
