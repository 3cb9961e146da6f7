package kubekey3

import "github.com/gapready/gapready/internal/repo/identity"

// These tables are from the source of kubesphere/kubekey, cmd/kk, at each release.

// release is a published build of kk.
type release struct{ name, commit string }

var releases = []release{
	{"v3.0.0", "dfcb509a6970af69eaadc6526035c5874108b709"},
	{"v3.0.1", "0fc2b4557b929276085b81e6840410258557f9f1"},
	{"v3.0.2", "1c395d22e75528d0a7d07c40e1af4830de265a23"},
	{"v3.0.3", "fab5588dc6aa05d9b58778a8b355e049794f35d2"},
	{"v3.0.4", "f34bf693b4c1770a9fd51c58b5c1ad85e9664f95"},
	{"v3.0.5", "5efdd04e3e4976f3a33081dadef8d4beb1368905"},
	{"v3.0.6", "ec903fe13dfed73ffd3f72f4beec3123675ce4d0"},
	{"v3.0.7", "e755baf67198d565689d7207378174f429b508ba"},
	{"v3.0.8", "2698dfbc5781a0fdf3ba587797676dd91c9f8274"},
	{"v3.0.9", "14805d8a1cd94feea4f1efabc1c2fe5cf547e9f9"},
	{"v3.0.10", "3e381c6d5556117d132326b58c5177e0b0e839b6"},
	{"v3.0.11", "19a0ad13399135a009302df8e19dde4cb9879a08"},
	{"v3.0.12", "b2f957f81b011db13024128efae942a7e9cdfdeb"},
	{"v3.0.13", "ac75d3ef3c22e6a9d999dcea201234d6651b3e72"},
	{"v3.1.0", "54b5d7a51c42027bfcc250dc1ecbbab028563aaa"},
	{"v3.1.1", "7a184f786b02bec20d5534af137896f50e510396"},
	{"v3.1.2", "141574133e93bc3e89604fb5ae5a9424f09a78c6"},
	{"v3.1.3", "b3bb8538ee7518282b733040b068639070c19709"},
	{"v3.1.4", "09effbe07af6fa1b9d0e54590ba678db341b04db"},
	{"v3.1.5", "8347277057bf9f84e89fec174019a675d582b23b"},
	{"v3.1.6", "5cad5b5357e80fee211faed743c8f9d452c13b5b"},
	{"v3.1.7", "da475c670813fc8a4dd3b1312aaa36e96ff01a1f"},
	{"v3.1.8", "dbb1ee4aa1ecf0586565ff3374427d8a7d9b327b"},
	{"v3.1.9", "f7f74890ec51db1e4c35b54af8ecc87d7f807deb"},
	{"v3.1.10", "cdc54e0986ed98997703b527a49f8bab2c0ee950"},
	{"v3.1.11", "f9d473060ec34cd8ffe5a87f2eceb1dead397f5c"},
	{"v3.1.12", "17c1df861a1e7f2f21af4f0ef4e4d34907ddda7b"},
}

// versions are those that one release of kk installs. Only that of Kubernetes can be set in the config.
type versions struct {
	kubernetes, etcd, helm, cni, crictl       string
	containerd, runc, docker, compose, harbor string
	calico, cilium, kubeOVN                   string
	nodeCache, haproxy, kubeVIP               string
}

// changes has, for each release, what differs from the one before.
var changes = []struct {
	release string
	apply   func(*versions)
}{
	{"v3.0.0", func(v *versions) {
		*v = versions{
			kubernetes: "v1.23.10", etcd: "v3.4.13", helm: "v3.9.0", cni: "v0.9.1", crictl: "v1.24.0",
			containerd: "1.6.4", runc: "v1.1.1", docker: "20.10.8", compose: "v2.2.2", harbor: "v2.5.3",
			calico: "v3.23.2", cilium: "v1.11.6", kubeOVN: "v1.10.6", nodeCache: "1.15.12", haproxy: "2.3", kubeVIP: "v0.5.0",
		}
	}},
	{"v3.0.8", func(v *versions) { v.cni, v.cilium = "v1.2.0", "v1.11.7" }},
	{"v3.0.11", func(v *versions) { v.docker, v.calico = "24.0.6", "v3.26.1" }},
	{"v3.1.0", func(v *versions) {
		*v = versions{
			kubernetes: "v1.23.15", etcd: "v3.5.13", helm: "v3.14.3", cni: "v1.2.0", crictl: "v1.29.0",
			containerd: "1.7.13", runc: "v1.1.12", docker: "24.0.9", compose: "v2.26.1", harbor: "v2.10.1",
			calico: "v3.27.2", cilium: "v1.15.3", kubeOVN: "v1.10.10", nodeCache: "1.22.20", haproxy: "2.9.6-alpine", kubeVIP: "v0.7.2",
		}
	}},
	{"v3.1.1", func(v *versions) { v.calico = "v3.27.3" }},
	{"v3.1.6", func(v *versions) { v.kubernetes, v.calico = "v1.23.17", "v3.27.4" }},
	{"v3.1.11", func(v *versions) { v.helm = "v3.18.5" }},
	{"v3.1.12", func(v *versions) { v.etcd, v.harbor = "v3.5.24", "v2.10.2" }},
}

// versionsOf takes a release that is not known for the newest.
func versionsOf(release string) (v versions) {
	for _, change := range changes {
		if release == "" || identity.Compare(change.release, release) <= 0 {
			change.apply(&v)
		}
	}
	return v
}

// pauseAndCoreDNS returns the two tags that depend on the version of Kubernetes.
func (c *cluster) pauseAndCoreDNS() (pause, coreDNS string) {
	switch {
	case c.kubernetesIsAtLeast("v1.26") && !c.releaseIsBefore("v3.1.0"):
		return "3.9", "1.9.3"
	case c.kubernetesIsAtLeast("v1.25") && !c.releaseIsBefore("v3.0.1"):
		return "3.8", "1.9.3"
	case c.kubernetesIsAtLeast("v1.24"):
		return "3.7", "1.8.6"
	case c.kubernetesIsAtLeast("v1.23"):
		return "3.6", "1.8.6"
	case c.kubernetesIsAtLeast("v1.22"):
		return "3.5", "1.8.0"
	case c.kubernetesIsAtLeast("v1.21") || c.runtime != docker:
		return "3.4.1", "1.8.0"
	}
	return "3.2", "1.6.9"
}
