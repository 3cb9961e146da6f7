package fleet

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/gapready/gapready/internal/base/machine"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer/kubekey/config"
)

// readKubeKey returns the KubeKey config that an inventory is, or nil for any other.
func readKubeKey(inventory string) (*config.Config, error) {
	path, err := filepath.Abs(inventory)
	if err != nil {
		return nil, words.Errorf("cannot open %s: %w", inventory, err)
	}
	if !rootfs.IsFile(path) {
		return nil, nil
	}
	file, err := readSource(path)
	if err != nil || !config.Is(file.text) {
		return nil, err
	}
	kubeKey, err := config.Parse(file.text)
	if err == nil && len(kubeKey.Hosts) == 0 {
		err = config.ErrOtherKind
	}
	if err != nil {
		return nil, words.Errorf("cannot use %s: %w", inventory, err)
	}
	return kubeKey, nil
}

// isLocal reports whether kk runs on this machine for a host, with no login.
func isLocal(host config.Host) bool {
	if host.Connector != config.Automatic {
		return host.Connector == config.Local
	}
	self, _ := os.Hostname()
	return host.Name == self || machine.HasAddress(host.Address)
}

// privateKeys returns the keys that kk offers a host.
func privateKeys(host config.Host, version4 bool) ([]ssh.Signer, error) {
	switch {
	case host.Key != "":
		key, err := parseKey(string(host.Key))
		if err != nil {
			return nil, words.Errorf("cannot use the private key in the config: %w", err)
		}
		return []ssh.Signer{key}, nil
	case host.KeyPath != "":
		return readKey(host.KeyPath)
	case version4:
		keys := everyKeyIn(expandHome("~/.ssh"))
		if len(keys) == 0 && host.Password == "" {
			return nil, words.Errorf("the config has no password or key for this host, and ~/.ssh has no key without a passphrase")
		}
		return keys, nil
	case host.Password == "":
		return readKey("~/.ssh/id_rsa")
	}
	return nil, nil
}

func readKey(name string) ([]ssh.Signer, error) {
	path, err := filepath.Abs(expandHome(name))
	var text string
	if err == nil {
		text, err = textfile.Read(rootfs.Live, path)
	}
	var key ssh.Signer
	if err == nil {
		key, err = parseKey(text)
	}
	if err != nil {
		return nil, words.Errorf("cannot use the private key %s: %w", name, words.Cause(err))
	}
	return []ssh.Signer{key}, nil
}

func parseKey(text string) (ssh.Signer, error) {
	key, err := ssh.ParsePrivateKey([]byte(text))
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		return nil, words.Errorf("it has a passphrase, which KubeKey cannot give either")
	}
	return key, err
}

func everyKeyIn(dir string) []ssh.Signer {
	var keys []ssh.Signer
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		key, _ := readKey(filepath.Join(dir, entry.Name())) // most files there are no keys
		keys = append(keys, key...)
	}
	return keys
}

func expandHome(path string) string {
	rest, inHome := strings.CutPrefix(path, "~/")
	home, err := os.UserHomeDir()
	if !inHome || err != nil {
		return path
	}
	return filepath.Join(home, rest)
}
