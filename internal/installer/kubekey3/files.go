package kubekey3

import (
	"context"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer/kubekey/config"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/report"
)

// This file checks the files and add-ons that the config names. kk opens them on the controller.

func (c *cluster) checkNamedFiles() {
	for _, phase := range []string{"preInstall", "postClusterInstall", "postInstall"} {
		c.requireMaterials("system."+phase, c.spec.Items("system."+phase))
	}
	if c.etcdType == "external" {
		for _, key := range []string{"etcd.external.caFile", "etcd.external.certFile", "etcd.external.keyFile"} {
			c.requireFile(key, c.spec.Text(key))
		}
	}
}

func (c *cluster) requireMaterials(key string, scripts []config.Settings) {
	for _, script := range scripts {
		if !script.Has("bash") {
			c.fail(key, words.Sprintf("A script under %s has no bash line, and kk stops at that.", key))
		}
		for _, name := range script.List("materials") {
			c.requireFile(key, name)
		}
	}
}

// requireFile fails if a setting names a file that is not there. Without the bundle, this machine is not the controller.
func (c *cluster) requireFile(key, name string) {
	if name == "" || c.Top == "" {
		return
	}
	_, err := os.Stat(c.Path(name))
	switch {
	case os.IsNotExist(err):
		c.fail(name, words.Sprintf("%s names %s, which does not exist.", key, name))
	case err != nil:
		c.plan.NotChecked(report.Config, name, words.Sprintf("%s names %s, which could not be checked: %v.", key, name, words.Cause(err)), report.Remedy{})
	}
}

// checkAddons finds the add-ons that kk cannot get at. It installs them last, so it would stop when the cluster is up.
func (c *cluster) checkAddons(ctx context.Context) {
	for _, addon := range c.spec.Items("addons") {
		name := addon.Text("name")
		key := "addons." + name
		c.requireMaterials(key, slices.Concat(addon.Items("preInstall"), addon.Items("postInstall")))
		for _, place := range addon.List("sources.yaml.path") {
			c.requireReachable(ctx, key, place)
		}
		if chart := addon.Under("sources.chart"); chart.Has("name") {
			switch {
			case chart.Has("repo"):
				c.requireReachable(ctx, key, strings.TrimSuffix(chart.Text("repo"), "/")+"/index.yaml")
			case chart.Has("path"):
				c.requireFile(key, path.Join(chart.Text("path"), chart.Text("name")))
			case isAddress(chart.Text("name")):
				c.requireReachable(ctx, key, chart.Text("name"))
			}
			c.requireReachable(ctx, key, chart.Text("valuesFile"))
		}
		c.plan.Unlisted(report.ContainerImages, name, words.Sprintf("gapready cannot list what the add-on %s needs. Make sure that its container images are in the registry.", name))
	}
}

func isAddress(place string) bool {
	address, err := url.Parse(place)
	return err == nil && address.Host != ""
}

// requireReachable takes a path or an address.
func (c *cluster) requireReachable(ctx context.Context, key, place string) {
	if !isAddress(place) {
		c.requireFile(key, place)
		return
	}
	address, _ := url.Parse(place)
	switch {
	case sources.PublicHost(address.Hostname()):
		c.fail(key, words.Sprintf("%s comes from %s, on the internet. Put a copy into the bundle, and use the copy's path in the config.", key, address.Hostname()))
	case !strings.HasPrefix(address.Scheme, "http"):
	case !c.Probe:
		c.plan.NotChecked(report.Config, key, words.Sprintf("The site's servers were not checked for %s.", web.Redact(place)),
			report.Again(report.Here, report.Rerun{Verb: report.Check, Probe: true}))
	default:
		if err := download(ctx, place); err != nil {
			c.fail(key, words.Sprintf("kk cannot download %s for %s: %v.", web.Redact(place), key, err))
		}
	}
}

// download asks for a file as kk will, and reads no more than the answer's status.
func download(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	client := web.New(web.Options{Deadline: web.ProbeDeadline, Attempts: 2, Avoids: sources.PublicHost})
	defer client.Close()
	response, err := client.Do(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return web.StatusOf(response)
	}
	return nil
}
