// Package randomsite draws sites for the tests of a trip: valid settings for an installer, and what its bundle has lost.
// A seed gives the same site on every machine and with every Go version.
package randomsite

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Settings names what is drawn. loss is the percentage of the bundle that is removed.
// unit says what is removed of the container images: whole images, or single files of their store.
var Settings = []string{"version", "runtime", "plugin", "balancer", "registry", "storage", "loss", "unit"}

// choices has the values of each setting, by installer. Every combination is valid.
var choices = map[string]map[string]string{
	"kk3": {
		"version":  "1.32.2 1.32.8 1.33.1 1.33.4",
		"runtime":  "containerd docker",
		"plugin":   "calico flannel cilium kubeovn hybridnet",
		"balancer": "none haproxy kube-vip",
		"registry": "https http prefix own",
		"storage":  "none local",
		"loss":     "10 30 60",
		"unit":     "image file",
	},
	"kk4": {
		"version":  "1.32.8 1.33.4 1.33.7 1.34.3",
		"runtime":  "containerd docker",
		"plugin":   "calico flannel hybridnet",
		"balancer": "none haproxy kube-vip",
		"registry": "https http prefix",
		"storage":  "none local nfs",
		"loss":     "10 30 60",
		"unit":     "image file",
	},
	"kubespray": {
		"version":  "1.32.8 1.33.4 1.33.7 1.34.3",
		"runtime":  "containerd crio",
		"plugin":   "calico flannel cilium kube-ovn kube-router",
		"balancer": "nginx haproxy kube-vip",
		"registry": "https http prefix",
		"storage":  "none local-path local-volume",
		"loss":     "10 30 60",
		"unit":     "image file",
	},
}

// Site is one draw.
type Site struct {
	installer string
	seed      int
}

// New returns the site of a seed, for kk3, kk4 or kubespray. Seeds start at 1.
func New(installer string, seed int) (Site, error) {
	if choices[installer] == nil || seed < 1 {
		return Site{}, fmt.Errorf("there is no site %d for %q: want a seed from 1, and kk3, kk4 or kubespray", seed, installer)
	}
	return Site{installer, seed}, nil
}

// Value returns the site's value of one of the Settings.
// The values are dealt like cards, and shuffled again when they run out, so the first few seeds use them all.
func (s Site) Value(setting string) string {
	deck := strings.Fields(choices[s.installer][setting])
	round, turn := (s.seed-1)/len(deck), (s.seed-1)%len(deck)
	slices.SortFunc(deck, func(a, b string) int {
		return slices.Compare(s.hash(round, setting+a), s.hash(round, setting+b))
	})
	return deck[turn]
}

// Lost reports whether the part of this name is removed from the bundle.
func (s Site) Lost(name string) bool {
	percent, _ := strconv.Atoi(s.Value("loss")) // the table has only numbers
	return int(s.hash(s.seed, name)[0])*100 < percent*256
}

func (s Site) hash(number int, text string) []byte {
	sum := sha256.Sum256(fmt.Appendln(nil, s.installer, number, text))
	return sum[:]
}

// String returns the settings as assignments for a shell.
func (s Site) String() string {
	var pairs []string
	for _, setting := range Settings {
		pairs = append(pairs, setting+"="+s.Value(setting))
	}
	return strings.Join(pairs, " ")
}
