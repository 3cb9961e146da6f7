package known

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/gapready/gapready/internal/ansible/inventory"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubekey"
	"github.com/gapready/gapready/internal/installer/kubekey/config"
)

// ReadInventory reads what -i names: a KubeKey config, or anything that Ansible takes. profile is the installer's name.
func ReadInventory(name, profile string) (installer.Inventory, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return installer.Inventory{}, words.Errorf("cannot open %s: %w", name, err)
	}
	if _, err := os.Stat(path); err != nil && !inventory.IsHostList(name) {
		return installer.Inventory{}, words.Errorf("cannot open %s: %w", name, words.Cause(err))
	}
	if !rootfs.IsFile(path) {
		return installer.Inventory{NeedsAnsible: words.Errorf("it is not a file")}, nil
	}
	file, err := inventory.Read(path)
	if err != nil {
		return installer.Inventory{}, err
	}
	if config.Is(file.Text) {
		return readKubeKeyHosts(name, file.Text)
	}
	logins := file.Logins()
	// KubeSphere 2 brings its own sshpass, and logs in with sudo's password. An Ansible that is here already does neither.
	hasPassword := slices.ContainsFunc(logins.Hosts, func(host installer.Host) bool { return host.Password != "" })
	logins.Direct = profile == "kubesphere-2" && hasPassword
	return logins, nil
}

func readKubeKeyHosts(name, text string) (installer.Inventory, error) {
	settings, err := config.Parse(text)
	if err == nil && len(settings.Hosts) == 0 {
		err = config.ErrOtherKind
	}
	if err != nil {
		return installer.Inventory{}, words.Errorf("cannot use %s: %w", name, err)
	}
	return kubekey.Logins(settings), nil
}
