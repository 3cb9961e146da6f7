package fleet

import (
	"os"
	"path/filepath"
	"runtime"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
)

// payload is the gapready binary for the nodes of one arch.
type payload struct {
	Arch   string `json:"-"`
	Binary string `json:"binary"`
	Found  bool   `json:"found"`
}

// payloads are keyed by what `uname -sm` prints.
type payloads map[string]payload

// findPayloads returns the gapready binary for each arch. own is the one for this machine's arch, or "" for the running one. The
// others lie beside it.
func findPayloads(own string) (payloads, error) {
	if own == "" {
		var err error
		if own, err = os.Executable(); err != nil {
			return nil, words.Errorf("cannot find gapready's own binary: %w", err)
		}
	}
	found := payloads{"Linux x86_64": {Arch: "amd64"}, "Linux aarch64": {Arch: "arm64"}}
	for uname, payload := range found {
		payload.Binary = filepath.Join(filepath.Dir(own), "gapready-linux-"+payload.Arch)
		if payload.Arch == runtime.GOARCH {
			payload.Binary = own
		}
		payload.Found = rootfs.IsFile(payload.Binary)
		found[uname] = payload
	}
	return found, nil
}

// pick returns the payload for a node, or why none suits it.
func (p payloads) pick(uname string) (payload, error) {
	picked, supported := p[uname]
	if !supported {
		return payload{}, words.Errorf("the host is %s, and gapready runs on Linux x86_64 and aarch64", reason(uname))
	}
	if !picked.Found {
		return payload{}, words.Errorf("the host is %s, so gapready for that arch is needed at %s", picked.Arch, picked.Binary)
	}
	return picked, nil
}
