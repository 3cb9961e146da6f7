package kubekey3

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/stock/images/store"
)

// This file has the names under which kk pushes container images, and those under which the nodes pull them.

// privateRegistry returns the registry's host and any path, without a password that was written into it.
func (c *cluster) privateRegistry() string {
	address := c.spec.Text("registry.privateRegistry")
	return address[strings.LastIndex(address, "@")+1:]
}

// registryHost has the port too, if there is one.
func (c *cluster) registryHost() string {
	host, _, _ := strings.Cut(c.privateRegistry(), "/")
	return host
}

// pulledAs takes NAMESPACE/NAME:TAG.
func (c *cluster) pulledAs(image string) string {
	if c.privateRegistry() == "" {
		return "docker.io/" + image
	}
	namespace := cmp.Or(c.spec.Text("registry.namespaceOverride"), c.rewrite(path.Dir(image)))
	return c.privateRegistry() + "/" + namespace + "/" + path.Base(image)
}

// pushedAs takes NAMESPACE/NAME:TAG. From 3.1.7 the push no longer follows namespaceOverride.
func (c *cluster) pushedAs(image string) string {
	if c.privateRegistry() == "" || c.releaseIsBefore("v3.1.7") {
		return c.pulledAs(image)
	}
	return c.privateRegistry() + "/" + c.rewrite(path.Dir(image)) + "/" + path.Base(image)
}

// rewrite applies namespaceRewrite: it replaces the last source that the namespace contains, or else puts the destination before it.
func (c *cluster) rewrite(namespace string) string {
	rule := c.spec.Under("registry.namespaceRewrite")
	if rule.Text("policy") != "changePrefix" || c.releaseIsBefore("v3.1.8") {
		return namespace
	}
	for _, source := range slices.Backward(rule.List("src")) {
		if source != "" && strings.Contains(namespace, source) {
			return strings.ReplaceAll(namespace, source, rule.Text("dest"))
		}
	}
	return rule.Text("dest") + "/" + namespace
}

// namingAdvice returns the namespaceOverride under which the nodes would find every needed image that the bundle has.
func (c *cluster) namingAdvice(images *store.Store) string {
	pushedTo := func(image store.Image) string {
		return path.Dir(strings.TrimPrefix(image.PushedAs, c.privateRegistry()+"/"))
	}
	candidates := []string{""}
	for _, image := range images.Images {
		candidates = lists.AppendNew(candidates, pushedTo(image))
	}
	for _, override := range candidates {
		isMissed := func(wanted need.Need) bool {
			namespace := cmp.Or(override, c.rewrite(path.Dir(wanted.Name)))
			copies := images.CopiesOf(wanted)
			return len(copies) > 0 && !slices.ContainsFunc(copies, func(image store.Image) bool { return pushedTo(image) == namespace })
		}
		if !slices.ContainsFunc(c.plan.Needs, isMissed) {
			return c.Setting("registry.namespaceOverride", strconv.Quote(override))
		}
	}
	return words.Sprintf("No single setting matches all of these container images. Export them under their usual names, or all from one namespace.")
}
