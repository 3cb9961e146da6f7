package fleet

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
)

// privateKeys returns the keys to offer a host. A relative key file is looked for in dir.
func privateKeys(host installer.Host, dir string) ([]ssh.Signer, error) {
	switch {
	case host.Key != "":
		key, err := parseKey(string(host.Key))
		if err != nil {
			return nil, words.Errorf("cannot use the private key in the config: %w", err)
		}
		return []ssh.Signer{key}, nil
	case host.KeyFile != "":
		key, err := readKey(expandHome(host.KeyFile), dir)
		if err != nil {
			return nil, words.Errorf("cannot use the private key %s: %w", host.KeyFile, words.Cause(err))
		}
		return []ssh.Signer{key}, nil
	}
	var files []string
	for _, pattern := range host.DefaultKeys {
		found, _ := filepath.Glob(expandHome("~/.ssh/" + pattern))
		files = lists.AppendNew(files, found...)
	}
	var keys []ssh.Signer
	for _, file := range files {
		if key, err := readKey(file, dir); err == nil {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 && host.Password == "" {
		return nil, words.Errorf("the config has no password or key for this host, and ~/.ssh has no key without a passphrase")
	}
	return keys, nil
}

func readKey(path, dir string) (ssh.Signer, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	text, err := textfile.Read(rootfs.Live, path)
	if err != nil {
		return nil, err
	}
	return parseKey(text)
}

func parseKey(text string) (ssh.Signer, error) {
	key, err := ssh.ParsePrivateKey([]byte(text))
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		return nil, words.Errorf("it has a passphrase, and neither gapready nor KubeKey asks for one")
	}
	return key, err
}

func expandHome(path string) string {
	rest, inHome := strings.CutPrefix(path, "~/")
	home, err := os.UserHomeDir()
	if !inHome || err != nil {
		return path
	}
	return filepath.Join(home, rest)
}
