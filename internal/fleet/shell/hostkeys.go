package shell

import (
	"crypto/ed25519"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/gapready/gapready/internal/base/optional"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
)

// HostKeys are the keys that the user knows hosts by. The user's files are never written to.
type HostKeys struct {
	// AcceptNew lets in a host for which no key is known.
	AcceptNew bool

	lines  []string
	lookUp ssh.HostKeyCallback

	mutex    sync.Mutex
	accepted string
}

// LoadHostKeys reads the files that ssh reads by default, and more lines of that format.
func LoadHostKeys(more string) (*HostKeys, error) {
	names := []string{"/etc/ssh/ssh_known_hosts", "/etc/ssh/ssh_known_hosts2"}
	if home, err := os.UserHomeDir(); err == nil {
		names = append(names, filepath.Join(home, ".ssh", "known_hosts"), filepath.Join(home, ".ssh", "known_hosts2"))
	}
	var err error
	files := optional.KeepFirst(rootfs.Live, &err)
	text := more
	for _, name := range names {
		text += "\n" + files.Text(name)
	}
	if err != nil {
		return nil, err // a changed key would pass for a new one
	}
	lookUp, err := parseKnownHosts(text)
	if err != nil {
		return nil, words.Errorf("cannot use the known_hosts files in ~/.ssh and /etc/ssh: %w", err)
	}
	return &HostKeys{lines: strings.Split(text, "\n"), lookUp: lookUp}, nil
}

// parseKnownHosts goes through a file, since the library reads nothing else.
func parseKnownHosts(text string) (ssh.HostKeyCallback, error) {
	file, err := os.CreateTemp("", "gapready-known-hosts-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if _, err := file.WriteString(text); err != nil {
		return nil, err
	}
	return knownhosts.New(file.Name())
}

// Accepted returns the keys that AcceptNew let in, as lines of a known_hosts file.
func (h *HostKeys) Accepted() string {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.accepted
}

// known returns the host's own keys, and whether a certificate authority vouches for it.
func (h *HostKeys) known(address string) (keys []ssh.PublicKey, hasAuthority bool) {
	// The library lists a host's keys only when it refuses another.
	nobodys, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	refusal, listed := errors.AsType[*knownhosts.KeyError](h.lookUp(address, &net.TCPAddr{}, nobodys))
	if !listed {
		return nil, false
	}
	for _, entry := range refusal.Want {
		if strings.HasPrefix(strings.TrimSpace(h.lines[entry.Line-1]), "@cert-authority") {
			hasAuthority = true
		} else {
			keys = append(keys, entry.Key)
		}
	}
	return keys, hasAuthority
}

// algorithms puts first those of the keys that are known. A host has several keys, and would else show another.
func (h *HostKeys) algorithms(address string) []string {
	keys, hasAuthority := h.known(address)
	var first, rest []string
	for _, algorithm := range ssh.SupportedAlgorithms().HostKeys {
		isCertificate := strings.Contains(algorithm, "-cert-")
		isKnown := slices.ContainsFunc(keys, func(key ssh.PublicKey) bool { return key.Type() == keyType(algorithm) })
		switch {
		case isKnown, isCertificate && hasAuthority:
			first = append(first, algorithm)
		case !isCertificate:
			rest = append(rest, algorithm)
		}
	}
	return append(first, rest...)
}

func keyType(algorithm string) string {
	if algorithm == ssh.KeyAlgoRSASHA256 || algorithm == ssh.KeyAlgoRSASHA512 {
		return ssh.KeyAlgoRSA
	}
	return algorithm
}

// verify returns why the key that a host shows is refused, or nil.
func (h *HostKeys) verify(address string, key ssh.PublicKey) error {
	err := h.lookUp(address, &net.TCPAddr{}, key)
	if err == nil {
		return nil
	}
	name := knownhosts.Normalize(address)
	shown := key.Type() + " " + ssh.FingerprintSHA256(key)
	_, unlisted := errors.AsType[*knownhosts.KeyError](err)
	keys, _ := h.known(address)
	switch {
	case !unlisted:
		return words.Errorf("the host key of %s (%s) is refused, and no password was sent: %w", name, shown, err)
	case len(keys) > 0:
		return words.Errorf("the host key of %s has changed to %s, so no password was sent. If the node was reinstalled, forget its old key: %s",
			name, shown, words.Command("ssh-keygen", "-R", name))
	case !h.AcceptNew:
		return words.Errorf("the host key of %s is not known, so no password was sent. If it is %s, repeat with --accept-new-hosts.", name, shown)
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.accepted += knownhosts.Line([]string{address}, key) + "\n"
	return nil
}
