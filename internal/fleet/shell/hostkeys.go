package shell

import (
	"bytes"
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

// UnknownKeyError is a host that was refused only because its key is not known yet.
type UnknownKeyError struct{ error }

// UnknownKey marks an error as an UnknownKeyError.
func UnknownKey(err error) error { return UnknownKeyError{err} }

// HostKeys are the keys that the user knows hosts by, and those that gapready has accepted. The user's files are never written to.
type HostKeys struct {
	// own is gapready's known_hosts file.
	own       string
	acceptNew bool
	lines     []knownLine
	lookUp    ssh.HostKeyCallback

	mutex sync.Mutex
	// accepted are the keys that were added to own after it was read, by address.
	accepted map[string]ssh.PublicKey
}

type knownLine struct{ file, text string }

// LoadHostKeys reads gapready's own known_hosts file, and those that ssh reads by default.
// With acceptNew, a host for which none has a key is let in, and its key is added to the first.
func LoadHostKeys(own string, acceptNew bool) (*HostKeys, error) {
	names := []string{own, "/etc/ssh/ssh_known_hosts", "/etc/ssh/ssh_known_hosts2"}
	if home, err := os.UserHomeDir(); err == nil {
		names = append(names, filepath.Join(home, ".ssh", "known_hosts"), filepath.Join(home, ".ssh", "known_hosts2"))
	}
	keys := &HostKeys{own: own, acceptNew: acceptNew, accepted: map[string]ssh.PublicKey{}}
	var err error
	var all strings.Builder
	files := optional.KeepFirst(rootfs.Live, &err)
	for _, name := range names {
		for line := range strings.SplitSeq(files.Text(name), "\n") {
			keys.lines = append(keys.lines, knownLine{name, line})
			all.WriteString(line + "\n")
		}
	}
	if err != nil {
		return nil, err // a changed key would pass for a new one
	}
	if keys.lookUp, err = parseKnownHosts(all.String()); err != nil {
		return nil, words.Errorf("cannot use the known_hosts files in ~/.ssh and /etc/ssh: %w", err)
	}
	return keys, nil
}

// parseKnownHosts parses known_hosts text. It writes a temporary file, since the library reads only files.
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

// known returns the host's own keys, and whether a certificate authority vouches for it.
func (h *HostKeys) known(address string) (keys []knownhosts.KnownKey, hasAuthority bool) {
	// The library lists a host's keys only when it refuses another.
	nobodys, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	refusal, listed := errors.AsType[*knownhosts.KeyError](h.lookUp(address, &net.TCPAddr{}, nobodys))
	if !listed {
		return nil, false
	}
	for _, entry := range refusal.Want {
		line := h.lines[entry.Line-1]
		if strings.HasPrefix(strings.TrimSpace(line.text), "@cert-authority") {
			hasAuthority = true
		} else {
			keys = append(keys, knownhosts.KnownKey{Key: entry.Key, Filename: line.file})
		}
	}
	return keys, hasAuthority
}

// algorithms returns the host key algorithms, with those of the known keys first. A host has several keys, and would else show
// another.
func (h *HostKeys) algorithms(address string) []string {
	keys, hasAuthority := h.known(address)
	var first, rest []string
	// The signature with SHA-1 comes last. It is all that an old sshd has for an RSA key, and KubeKey takes it.
	for _, algorithm := range append(ssh.SupportedAlgorithms().HostKeys, ssh.KeyAlgoRSA) {
		isCertificate := strings.Contains(algorithm, "-cert-")
		isKnown := slices.ContainsFunc(keys, func(known knownhosts.KnownKey) bool { return known.Key.Type() == keyType(algorithm) })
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
		return changedKey(name, shown, keys[0].Filename)
	case !h.acceptNew:
		return UnknownKey(words.Errorf("the host key of %s is not known, so no password was sent. If it is %s, repeat with --accept-new-hosts.", name, shown))
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	first, seen := h.accepted[address]
	switch {
	case !seen:
		return h.remember(address, key)
	case !bytes.Equal(first.Marshal(), key.Marshal()):
		return changedKey(name, shown, h.own)
	}
	return nil
}

func changedKey(host, shown, file string) error {
	return words.Errorf("the host key of %s has changed to %s, so no password was sent. If the node was reinstalled, remove its old key: %s",
		host, shown, words.Command("ssh-keygen", "-f", file, "-R", host))
}

// remember adds a key to gapready's own file, before any password is sent to that host.
func (h *HostKeys) remember(address string, key ssh.PublicKey) error {
	file, err := OpenOwnKeys(h.own)
	if err != nil {
		return err
	}
	// The newline in front ends a last line that was left open, as by an editor.
	_, err = file.WriteString("\n" + knownhosts.Line([]string{address}, key) + "\n")
	if err = errors.Join(err, file.Close()); err != nil {
		return words.Errorf("cannot save host keys in %s: %w", h.own, words.Cause(err))
	}
	h.accepted[address] = key
	return nil
}

// OpenOwnKeys opens gapready's known_hosts file for appending. It makes the file and its folder if need be.
func OpenOwnKeys(path string) (*os.File, error) {
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	var file *os.File
	if err == nil {
		file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	}
	if err != nil {
		return nil, words.Errorf("cannot save host keys in %s: %w", path, words.Cause(err))
	}
	return file, nil
}
