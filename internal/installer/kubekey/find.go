package kubekey

import (
	"context"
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

// configFile is a file with settings. Its name is relative to the bundle's top, if it lies there.
type configFile struct {
	name, text string
	// misencoded says that kk cannot read it as it was saved.
	misencoded bool
}

func (f configFile) hasAny(kinds ...config.Kind) bool {
	return slices.ContainsFunc(kinds, func(kind config.Kind) bool { return config.Mentions(f.text, kind) })
}

func (r *Reader) readConfigFile(ctx context.Context, name string) (configFile, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return configFile{}, err
	}
	data, err := stall.Do(ctx, func() ([]byte, error) { return textfile.ReadRaw(rootfs.Live, path, textfile.MaxConfigSize) })
	text, _ := textfile.Decode(data)
	file := configFile{name: path, text: text, misencoded: !utf8.Valid(data) || slices.Contains(data, 0)}
	if r.Top != "" && facts.Within(path, filepath.Clean(r.Top)) {
		file.name, _ = filepath.Rel(r.Top, path) // both are absolute
	}
	return file, err
}

// readConfig takes, for each kind of document, the first file that the user named, or else the only one in the bundle.
func (r *Reader) readConfig(ctx context.Context) error {
	named, err := r.namedConfigs(ctx)
	if err != nil {
		return err
	}
	lying := r.configsInBundle(ctx)
	var chosen []configFile
	r.fileOf = map[config.Kind]string{}
	for _, kind := range r.format.kinds {
		files := withKind(named, kind)
		if len(files) > 0 {
			files = files[:1]
		} else {
			files = withKind(lying, kind)
		}
		if len(files) > 1 {
			r.configFacts.Rivals = namesOf(files)
			return nil
		}
		if len(files) == 0 {
			r.configFacts.Unclear = namesOf(unclear(lying))
		}
		for _, file := range files {
			r.fileOf[kind] = file.name
			chosen = append(chosen, file)
		}
	}
	if len(chosen) > 0 {
		r.parseConfig(slices.Compact(chosen))
	} else if foreign := withKind(slices.Concat(named, lying), r.format.foreign...); len(foreign) > 0 {
		r.configFacts.Files = namesOf(foreign)
		r.configFacts.Fault = facts.Fault{State: facts.Damaged, Cause: words.Sprintf("it is for another major version of KubeKey")}
	}
	return nil
}

func (r *Reader) namedConfigs(ctx context.Context) (files []configFile, err error) {
	if r.Config != "" {
		file, err := r.readConfigFile(ctx, r.Config)
		if err != nil {
			return nil, words.Errorf("cannot open the config %s: %w", r.Config, words.Cause(err))
		}
		if !file.hasAny(config.Cluster, config.Inventory, config.Variables) {
			return nil, words.Errorf("cannot use %s as the config: it has no document of KubeKey's of kind Cluster, Config or Inventory", r.Config)
		}
		files = append(files, file)
	}
	if r.Inventory == "" {
		return files, nil
	}
	// What is wrong with an inventory is told when its nodes are visited.
	if file, err := r.readConfigFile(ctx, r.Inventory); err == nil {
		files = append(files, file)
	}
	return files, nil
}

// configsInBundle leaves out what cannot be read, and then there is no config, which the report says.
func (r *Reader) configsInBundle(ctx context.Context) (files []configFile) {
	if r.Top == "" {
		return nil
	}
	entries, _ := os.ReadDir(r.Top)
	for _, entry := range entries {
		extension := strings.ToLower(filepath.Ext(entry.Name()))
		isYAML := extension == ".yaml" || extension == ".yml"
		if !isYAML || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if file, err := r.readConfigFile(ctx, filepath.Join(r.Top, entry.Name())); err == nil {
			files = append(files, file)
		}
	}
	return files
}

func withKind(files []configFile, kinds ...config.Kind) []configFile {
	return slices.DeleteFunc(slices.Clone(files), func(file configFile) bool { return !file.hasAny(kinds...) })
}

func unclear(files []configFile) []configFile {
	return slices.DeleteFunc(slices.Clone(files), func(file configFile) bool { return !config.IsUnclear(file.text) })
}

func namesOf(files []configFile) (names []string) {
	for _, file := range files {
		names = append(names, file.name)
	}
	return names
}

func (r *Reader) parseConfig(files []configFile) {
	var texts []string
	for _, file := range files {
		if _, err := config.Parse(file.text); err != nil {
			r.configFacts.Files = []string{file.name}
			r.configFacts.Fault = facts.Fault{State: facts.Damaged, Cause: err.Error()}
			return
		}
		texts = append(texts, file.text)
		if file.misencoded {
			r.configFacts.Misencoded = append(r.configFacts.Misencoded, file.name)
		}
	}
	if r.fileOf[config.Cluster] == "" && r.fileOf[config.Inventory] == "" {
		texts = append(texts, localInventory)
	}
	r.configFacts.Files = namesOf(files)
	parsed, err := config.Parse(texts...)
	if err != nil {
		r.configFacts.Fault = facts.Fault{State: facts.Damaged, Cause: err.Error()}
		return
	}
	r.config = parsed
	r.configFacts.Unquoted = parsed.Unquoted
	for _, member := range parsed.Strangers {
		r.configFacts.Strangers = append(r.configFacts.Strangers, facts.RoleMember(member))
	}
}
