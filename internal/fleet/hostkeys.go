package fleet

import (
	_ "embed" // for the wrapper around ssh
	"os"
	"path/filepath"
	"strconv"

	"github.com/gapready/gapready/internal/ansible"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/fleet/shell"
)

//go:embed ssh.sh
var sshWrapper []byte

// hostKeysFile has the keys that --accept-new-hosts accepted, in the format of known_hosts.
func (r Request) hostKeysFile() string { return filepath.Join(r.StateDir, "known_hosts") }

// wrapSSH has Ansible's ssh use that file too, if it exists or is to be made. It returns the ssh that the play will run.
func (r Request) wrapSSH(play *ansible.Play, private string) (ssh string, err error) {
	if r.AcceptNewHosts {
		file, err := shell.OpenOwnKeys(r.hostKeysFile())
		if err != nil {
			return "", err
		}
		defer file.Close()
	}
	if !rootfs.IsFile(r.hostKeysFile()) {
		return "ssh", nil
	}
	wrapper := filepath.Join(private, "ssh-with-host-keys")
	if err := os.WriteFile(wrapper, sshWrapper, 0o700); err != nil {
		return "", words.Errorf("cannot prepare for new host keys: %w", err)
	}
	play.Env = append(play.Env,
		"ANSIBLE_SSH_EXECUTABLE="+wrapper, "GAPREADY_HOST_KEYS="+r.hostKeysFile(), "GAPREADY_ACCEPT_NEW="+strconv.FormatBool(r.AcceptNewHosts))
	return wrapper, nil
}
