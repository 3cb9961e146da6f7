package report

import (
	"github.com/gapready/gapready/internal/base/words"
)

// checkNames are what people call each check.
var checkNames = map[ID]words.Text{
	Journal:           words.Text("Earlier repairs"),
	NodeReachable:     words.Text("Login"),
	OSRelease:         words.Text("System"),
	Config:            words.Text("Config"),
	Artifact:          words.Text("Artifact"),
	BundleLayout:      words.Text("Bundle"),
	ImageName:         words.Text("ISO"),
	ImageIntegrity:    words.Text("ISO contents"),
	Packages:          words.Text("Packages"),
	Binaries:          words.Text("Binaries"),
	ContainerImages:   words.Text("Container images"),
	Registry:          words.Text("Registry"),
	Prerequisites:     words.Text("Node state"),
	Mount:             words.Text("Mounts"),
	RepoSources:       words.Text("Package sources"),
	Leftovers:         words.Text("Leftovers"),
	PackageManager:    words.Text("Package manager"),
	AnsiblePython:     words.Text("Ansible's Python"),
	AnsibleNetaddr:    words.Text("Ansible's netaddr"),
	ClusterWebhook:    words.Text("Webhooks"),
	AdmissionPolicy:   words.Text("Admission policies"),
	ClusterAPIService: words.Text("API services"),
	ClusterCRD:        words.Text("Custom resources"),
	ClusterNamespace:  words.Text("Namespaces"),
	HelmRelease:       words.Text("Helm releases"),
	HelmOwnership:     words.Text("Helm ownership"),
	OtherNodes:        words.Text("Other nodes"),
}

// entryWords are what the page calls the types and states of the bundle's entries.
var entryWords = map[string]words.Text{
	"folder":         words.Text("folder"),
	"link":           words.Text("link"),
	"ok":             words.Text("ok"),
	"absent":         words.Text("missing"),
	"dangling":       words.Text("dangling"),
	"looping":        words.Text("looping"),
	"absolute":       words.Text("absolute"),
	"wrong-series":   words.Text("wrong series"),
	"misnamed":       words.Text("misnamed"),
	"flattened-link": words.Text("flattened link"),
	"not-iso":        words.Text("not an ISO"),
	"truncated":      words.Text("truncated"),
	"damaged":        words.Text("damaged"),
	"no-repository":  words.Text("no repository"),
	"obstructed":     words.Text("obstructed"),
	"unreadable":     words.Text("unreadable"),
	"unsupported":    words.Text("unsupported"),
}

func entryWord(key string) string {
	if word, known := entryWords[key]; known {
		return word.String()
	}
	return key
}
