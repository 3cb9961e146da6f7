// Package site is the file that goes out on a trip: what a site is like, and what it lacks. It holds no password.
package site

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/osdetect"
)

// Format is the version of the file. Users store these files: add fields, never change one.
const Format = 1

// maxValues bounds the decoder's memory. It is enough for 500 nodes, and the index of a DVD.
const maxValues = 4_000_000

// Site is the content of a site file.
type Site struct {
	Format    int       `json:"site_format"`
	Taken     time.Time `json:"taken,omitzero"`
	Installer string    `json:"installer"`
	// Unknown has a sentence for each thing that could not be read. The site may lack more because of it.
	Unknown []string `json:"unknown,omitempty"`
	// Gaps are the files and container images to bring, and Served those that the site's own servers have.
	Gaps   []need.Gap  `json:"gaps,omitempty"`
	Served []need.Need `json:"served,omitempty"`
	// Systems are those whose nodes lack packages.
	Systems    []System         `json:"systems,omitempty"`
	Controller facts.Controller `json:"controller,omitzero"`
	Nodes      []*facts.Node    `json:"nodes"`
}

// System is the nodes of one distribution, series and arch.
type System struct {
	Release  osdetect.Release `json:"release"`
	Requests []Request        `json:"requests"`
	// Packages and Modules are the index of the bundle's ISO for these nodes, without its damaged packages.
	Packages []Package    `json:"iso_packages,omitempty"`
	Modules  deps.Modules `json:"iso_modules,omitzero"`
}

// Request is what the installer will ask of the package manager, on nodes that have the same packages installed.
type Request struct {
	Nodes         []string     `json:"nodes"`
	Manager       deps.Manager `json:"manager"`
	Wanted        []string     `json:"wanted,omitempty"`
	Optional      []string     `json:"optional,omitempty"`
	SkipInstalled bool         `json:"skip_installed,omitempty"`
	Weak          bool         `json:"weak,omitempty"`
}

// Package adds the fields that a resolver needs of a package in an ISO, and that a facts file leaves out.
type Package struct {
	*deps.Package
	Supplements string `json:"supplements,omitempty"`
	Mentions    string `json:"mentions,omitempty"`
	Path        string `json:"path"`
}

// SetIndex stores the index of the bundle's ISO.
func (s *System) SetIndex(index *deps.Index) {
	s.Modules = index.Modules()
	for _, p := range index.Packages() {
		s.Packages = append(s.Packages, Package{p, p.Supplements, p.Mentions, p.Path})
	}
}

// Index returns the index of the bundle's ISO. It is empty if the bundle has none.
func (s *System) Index() *deps.Index {
	var packages []*deps.Package
	for _, stored := range s.Packages {
		if stored.Package != nil {
			p := *stored.Package
			p.Supplements, p.Mentions, p.Path = stored.Supplements, stored.Mentions, stored.Path
			packages = append(packages, &p)
		}
	}
	return deps.NewIndex(s.Release.Family, packages, s.Modules, nil)
}

// Node returns the node of that name, or nil.
func (s *Site) Node(name string) *facts.Node {
	for _, node := range s.Nodes {
		if node.Name == name {
			return node
		}
	}
	return nil
}

// Is reports whether a file is meant as a site file, and not as one node's facts.
func Is(data []byte) bool {
	text, _ := textfile.Decode(data)
	return strings.Contains(text, `"site_format"`)
}

// Decode reads a site file, also one that passed through Windows.
func Decode(data []byte, nodes *facts.Decoder) (*Site, error) {
	text, _ := textfile.Decode(data)
	if strings.Count(text, ",") > maxValues {
		return nil, words.Errorf("%w: the limit is %d values", textfile.ErrTooLarge, maxValues)
	}
	var file struct {
		Site
		Nodes []json.RawMessage `json:"nodes"`
	}
	// A field of the wrong type does not stop the decoding, so a newer format is named whatever it changed.
	err := json.Unmarshal([]byte(text), &file)
	switch {
	case file.Format > Format:
		return nil, words.Errorf("it has format %d, and this gapready reads up to %d; use a newer one", file.Format, Format)
	case err != nil:
		return nil, words.Errorf("it is damaged, or not from `gapready facts`: %w", err)
	case file.Format < 1 || len(file.Nodes) == 0:
		return nil, words.Errorf("it is damaged: it has no site_format or no nodes")
	}
	for _, raw := range file.Nodes {
		node, err := nodes.Decode(raw)
		if err != nil {
			return nil, err
		}
		file.Site.Nodes = append(file.Site.Nodes, node)
	}
	return &file.Site, file.validate()
}

// validate makes sure that each request leads to a node that can be resolved.
func (s *Site) validate() error {
	for _, system := range s.Systems {
		valid := len(system.Requests) > 0
		for _, request := range system.Requests {
			for _, name := range request.Nodes {
				node := s.Node(name)
				valid = valid && node != nil && node.Installed != nil && node.OS.Family == system.Release.Family
			}
			valid = valid && len(request.Nodes) > 0
		}
		if !valid {
			return words.Errorf("it is damaged: the nodes of %s %s are missing", system.Release.Name, system.Release.Series)
		}
	}
	return nil
}
