package report

import (
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/osdetect"
)

// Node is what was decided for one machine.
type Node struct {
	Name     string           `json:"name"`
	Verdict  Verdict          `json:"verdict"`
	OS       osdetect.Release `json:"os"`
	Image    Image            `json:"image"`
	Packages *Transaction     `json:"packages,omitempty"`
}

// System is the node's release in a few words: "CentOS 7.8 amd64".
func (n Node) System() string {
	if n.OS.ID == "" {
		return words.Sprintf("unknown system")
	}
	return strings.Join(strings.Fields(n.OS.Name+" "+n.OS.Release+" "+n.OS.Arch), " ")
}

// Image holds paths relative to the bundle.
type Image struct {
	// Wanted is what the installer opens; it is empty when the installer has no naming rule.
	Wanted string `json:"wanted,omitempty"`
	// Chosen is a real file or folder, never a link; it is empty when none fits.
	Chosen string `json:"chosen,omitempty"`
}

// Transaction is what the node's package manager would do.
type Transaction struct {
	Verdict   deps.Verdict `json:"verdict"`
	Install   []deps.Step  `json:"install"`
	Upgrade   []deps.Step  `json:"upgrade"`
	Downgrade []deps.Step  `json:"downgrade"`
	Remove    []deps.Step  `json:"remove"`
	Replace   []deps.Step  `json:"replace"`
	// Missing is what to bring across the gap, and Download fetches it on a connected machine.
	Missing  []deps.Step `json:"missing"`
	Download string      `json:"download,omitempty"`
}

// NewTransaction is the resolver's result as the report shows it.
func NewTransaction(result deps.Result, download string) *Transaction {
	return &Transaction{
		Verdict: result.Verdict, Install: orEmpty(result.Install), Upgrade: orEmpty(result.Upgrade),
		Downgrade: orEmpty(result.Downgrade), Remove: orEmpty(result.Remove), Replace: orEmpty(result.Replace),
		Missing: orEmpty(result.Missing), Download: download,
	}
}

// Bundle lists every image and link that was found.
type Bundle struct {
	Path string `json:"path"`
	// Recognised is false when no installer was recognised and the generic profile stands in.
	Recognised bool    `json:"recognised"`
	Entries    []Entry `json:"entries"`
}

// Entry is one image, repository folder or link.
type Entry struct {
	Path string `json:"path"`
	// Type is "file", "folder" or "link".
	Type string `json:"type"`
	// Target is the text of a link.
	Target string `json:"target,omitempty"`
	// State is "ok" or one word for what is wrong; docs/report.md lists them.
	State string `json:"state"`
	// Identity is the system that the image is for, as far as its name and contents tell.
	Identity string `json:"identity,omitempty"`
	Size     int64  `json:"size,omitempty"`
}
