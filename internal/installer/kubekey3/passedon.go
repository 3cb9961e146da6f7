package kubekey3

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // the controller may have no zone files

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer/components"
	"github.com/gapready/gapready/internal/installer/kubekey"
	"github.com/gapready/gapready/internal/report"
)

// This file checks the settings that kk passes on unread, and that another program then refuses.

func (c *cluster) checkPassedOn() {
	if c.distribution != "kubernetes" {
		return
	}
	c.checkComponents()
	c.checkEtcdSettings()
	c.checkInsecureRegistries()
	c.checkOwnKubeadmConfig()
	kubekey.CheckRuntimeSocket(c.plan, c.runtime, "kubernetes.containerRuntimeEndpoint", c.spec.Text("kubernetes.containerRuntimeEndpoint"))
	if !c.spec.IsTrue("kubernetes.disableKubeProxy") {
		kubekey.CheckProxyMode(c.plan, c.kubernetes, "kubernetes.proxyMode", c.spec.Text("kubernetes.proxyMode"))
	}
	for _, host := range c.members {
		components.CheckLabels(c.plan, host.Name, host.Labels)
	}
	if zone := c.spec.Text("system.timezone"); !c.skipsSystemSetUp() {
		if _, err := time.LoadLocation(zone); err != nil {
			c.fail("timezone", words.Sprintf("system.timezone is %q, which is no time zone, so kk will stop. China's is Asia/Shanghai.", zone))
		}
	}
	isOn := func(key, otherwise string) bool {
		return cmp.Or(c.spec.Text("network.calico."+key), otherwise) != "Never"
	}
	if c.networkPlugin == "calico" && isOn("ipipMode", "Always") && isOn("vxlanMode", "Never") {
		c.fail("calico", words.Sprintf("Calico does not start with both IPIP and VXLAN."), c.Setting("network.calico.ipipMode", "Never"))
	}
}

func (c *cluster) checkComponents() {
	for _, each := range []struct{ key, list string }{
		{"kubernetes.apiserverArgs", components.APIServer},
		{"kubernetes.controllerManagerArgs", components.ControllerManager},
		{"kubernetes.schedulerArgs", components.Scheduler},
	} {
		// kk drops an argument that has no value, and writes its own feature gates over those among the arguments.
		arguments := slices.DeleteFunc(c.spec.List(each.key), func(argument string) bool {
			return !strings.Contains(argument, "=") || strings.HasPrefix(argument, "feature-gates=")
		})
		components.Check(c.plan, c.kubernetes, each.list, each.key, arguments)
	}
	// These go onto the kubelet's command line as they are.
	for _, word := range strings.Fields(strings.Join(c.spec.List("kubernetes.kubeletArgs"), " ")) {
		if flag, isFlag := strings.CutPrefix(word, "--"); isFlag {
			components.Check(c.plan, c.kubernetes, components.Kubelet, "kubernetes.kubeletArgs", []string{flag})
		} else if strings.Contains(word, "=") {
			c.fail("kubelet-arguments", words.Sprintf("kubernetes.kubeletArgs has %s, which the kubelet refuses. Write --%s.", word, word))
		}
	}
	components.Check(c.plan, c.kubernetes, components.FeatureGates, "kubernetes.featureGates", c.spec.Under("kubernetes.featureGates").Keys())
}

func (c *cluster) checkEtcdSettings() {
	if c.etcdType != "kubekey" {
		return
	}
	setting := func(key string, otherwise int) components.Milliseconds {
		return components.Milliseconds{Key: key, Value: c.number(key, otherwise)}
	}
	components.CheckEtcdTiming(c.plan, setting("etcd.heartbeatInterval", 250), setting("etcd.electionTimeout", 5000))
}

// checkInsecureRegistries finds a name that containerd's config would have twice. kk always writes docker.io there.
func (c *cluster) checkInsecureRegistries() {
	seen := []string{"docker.io"}
	for _, host := range c.spec.List("registry.insecureRegistries") {
		if c.runtime == containerd && slices.Contains(seen, host) {
			c.fail("insecure-registries", words.Sprintf("kk will write %s into containerd's config twice, and containerd will not start. Delete one entry from registry.insecureRegistries.", host))
		}
		seen = append(seen, host)
	}
}

// checkOwnKubeadmConfig finds the file that kk gives to kubeadm in place of the one that it would write.
func (c *cluster) checkOwnKubeadmConfig() {
	name := path.Join(c.Profile.Artifact.Into, "kubeadm-config.yaml")
	if _, err := os.Stat(c.Path(name)); err == nil && c.Top != "" {
		c.plan.Unlisted(report.Config, "kubeadm-config", words.Sprintf("kk will give %s to kubeadm on every node, in place of the config's settings. That file was not checked.", name))
	}
}
