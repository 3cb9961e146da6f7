package fleet

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gapready/gapready/internal/ansible/inventory"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

// ansibleInventory is what Ansible is given for the user's -i.
type ansibleInventory struct {
	path  string
	notes []facts.Note
}

// prepareInventory returns an inventory that Ansible can read: the original, or else a clean copy in the private folder. Of
// anything else it makes a clean copy, in the private folder.
func prepareInventory(name, private string) (ansibleInventory, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return ansibleInventory{}, words.Errorf("cannot open %s: %w", name, err)
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) && inventory.IsHostList(name) {
		return ansibleInventory{path: name}, nil
	}
	if err != nil {
		return ansibleInventory{}, words.Errorf("cannot open %s: %w", name, words.Cause(err))
	}
	if info.IsDir() {
		return prepareFolder(path, private)
	}
	file, err := inventory.Read(path)
	switch {
	case err != nil:
		return ansibleInventory{}, err
	case file.Flaw == "":
		return ansibleInventory{path: path}, nil
	}
	mirrored, err := mirror(filepath.Dir(path), private, []inventory.File{file})
	mirrored.path = filepath.Join(mirrored.path, filepath.Base(path))
	return mirrored, err
}

func prepareFolder(dir, private string) (ansibleInventory, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return ansibleInventory{}, words.Errorf("cannot open %s: %w", dir, words.Cause(err))
	}
	var flawed []inventory.File
	for _, entry := range entries {
		// What cannot be read here is for Ansible to refuse or to ignore, as its settings say.
		file, err := inventory.Read(filepath.Join(dir, entry.Name()))
		if err == nil && file.Flaw != "" {
			flawed = append(flawed, file)
		}
	}
	if len(flawed) == 0 {
		return ansibleInventory{path: dir}, nil
	}
	return mirror(dir, private, flawed)
}

// mirror makes a folder that stands in for dir: clean copies of the flawed files, and links to
// everything else, so that group_vars and host_vars are still found.
func mirror(dir, private string, flawed []inventory.File) (ansibleInventory, error) {
	mirrored := ansibleInventory{path: filepath.Join(private, "inventory")}
	entries, err := os.ReadDir(dir)
	err = errors.Join(err, os.Mkdir(mirrored.path, 0o700))
	for _, entry := range entries {
		original := filepath.Join(dir, entry.Name())
		standIn := filepath.Join(mirrored.path, entry.Name())
		i := slices.IndexFunc(flawed, func(file inventory.File) bool { return file.Path == original })
		if i < 0 {
			err = errors.Join(err, os.Symlink(original, standIn))
			continue
		}
		err = errors.Join(err, os.WriteFile(standIn, []byte(flawed[i].Text), 0o600))
		mirrored.notes = append(mirrored.notes, flawed[i].Notes()...)
	}
	if err != nil {
		return ansibleInventory{}, words.Errorf("cannot make a clean copy of the inventory: %w", err)
	}
	return mirrored, nil
}
