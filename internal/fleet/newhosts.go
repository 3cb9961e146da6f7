package fleet

import (
	_ "embed" // for the wrapper around ssh
	"errors"
	"os"
	"path/filepath"

	"github.com/gapready/gapready/internal/ansible"
	"github.com/gapready/gapready/internal/base/words"
)

//go:embed accept-new.sh
var acceptNewScript []byte

// NewHosts are the host keys that one run has accepted, so that each later visit holds a node to the key that it first showed.
// A nil *NewHosts accepts none.
type NewHosts struct {
	// lines are those of a known_hosts file.
	lines string
}

func (n *NewHosts) known() string {
	if n == nil {
		return ""
	}
	return n.lines
}

func (n *NewHosts) add(lines string) {
	if n != nil {
		n.lines += lines
	}
}

// wrapSSH makes Ansible's ssh accept new keys into a file in the private folder. The function that it returns takes them from there.
func (n *NewHosts) wrapSSH(play *ansible.Play, private string) (collect func(), err error) {
	wrapper := filepath.Join(private, "accept-new")
	file := filepath.Join(private, "new-hosts")
	err = errors.Join(os.WriteFile(wrapper, acceptNewScript, 0o700), os.WriteFile(file, []byte(n.lines), 0o600))
	if err != nil {
		return nil, words.Errorf("cannot prepare for new host keys: %w", err)
	}
	play.Env = append(play.Env, "ANSIBLE_SSH_EXECUTABLE="+wrapper, "GAPREADY_NEW_HOSTS="+file)
	return func() {
		if lines, err := os.ReadFile(file); err == nil {
			n.lines = string(lines)
		}
	}, nil
}
