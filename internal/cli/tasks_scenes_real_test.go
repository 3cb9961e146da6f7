//go:build real

package cli_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gapready/gapready/internal/demo"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/osdetect"
)

// withKubeSphere2 has the demo's bundle, on three machines that an update has moved to CentOS 7.8. The controller has only Python 2.
func withKubeSphere2(n *network) {
	scene, err := demo.Build(n.Context(), n.TempDir())
	rig.Must(n, err)
	rig.Run(n, "cp", "-a", scene.Bundle, n.data.bundle)
	bundle := n.data.path(filepath.Base(scene.Bundle))
	rig.Write(n, bundle, map[string]string{"conf/hosts.ini": "[all]\nmaster ansible_connection=local ip=" + controllerAddress + "\n" +
		"node1 ansible_host=10.0.0.11 ip=10.0.0.11 ansible_user=ops ansible_become_pass=" + nodePassword + "\n" +
		"node2 ansible_host=10.0.0.12 ip=10.0.0.12 ansible_ssh_pass=" + nodePassword + "\n" +
		"[kube-master]\nmaster\n[kube-node]\nnode1\nnode2\n[etcd]\nmaster\n[k8s-cluster:children]\nkube-node\nkube-master\n"})
	n.pipISO(bundle + "/Repos/pip27.iso")
	files := centOS("7.8")
	files["etc/ssh/more"] = "PermitRootLogin yes\n"
	n.nodes(files, osdetect.RPM, "yum 3.4.3-167.el7.centos x86_64")
	rig.Run(n, "sh", "-c", `mkdir "$1/opt" && cd "$0/.." &&
		tar -c --exclude site-packages bin/python bin/python2* lib/libpython2* lib/python2.7 | tar -x -C "$1/opt"`,
		rig.CondaBin(n, "ansible-2.7"), n.data.dir)
	n.controllerWithoutAnsible(files)
	n.run(controllerAddress, "rm -r .ssh") // it has never logged in anywhere
}

// pipISO has stand-ins for the Ansible and netaddr that KubeSphere 2 installs.
func (n *network) pipISO(file string) {
	dir := n.TempDir()
	rig.Write(n, dir, map[string]string{
		"pip/ansible-2.7.6.tar.gz":           "",
		"netaddr-0.7.19/netaddr/__init__.py": "__version__ = '0.7.19'\n",
		"netaddr-0.7.19/PKG-INFO":            "Metadata-Version: 1.1\nName: netaddr\nVersion: 0.7.19\n",
	})
	rig.Run(n, "tar", "-C", dir, "-czf", dir+"/pip/netaddr-0.7.19.tar.gz", "netaddr-0.7.19")
	rig.Run(n, "genisoimage", "-quiet", "-r", "-o", file, dir+"/pip")
}

// provideIptables is run on a node, whose /usr is this machine's and may lack iptables.
const provideIptables = "mount -t tmpfs tmpfs /usr/local/sbin && ln -s /usr/bin/true /usr/local/sbin/iptables"

// kubeKeySite has a KubeKey 3 bundle in /data/offline, as it travels, and two Ubuntu nodes.
func (n *network) kubeKeySite(in *install, onNodes map[string]string) {
	const login = "user: ops, password: " + nodePassword
	in.set(`{name: node1, address: 127.0.0.1, password: "s3cr3t"}`,
		"{name: node1, address: 10.0.0.11, "+login+"}\n  - {name: node2, address: 10.0.0.12, "+login+"}")
	in.set("worker: [node1]", "worker: [node2]")
	in.packed()
	rig.Must(n, os.Rename(in.path("config.yaml"), in.path("config-sample.yaml")))
	rig.Must(n, os.Rename(in.bundle, n.data.path("offline")))

	files := ubuntu("22.04.3")
	files["etc/resolv.conf"] = "nameserver 10.0.0.53\n"
	maps.Copy(files, onNodes)
	n.nodes(files, osdetect.Debian, in.installed...)
	for _, node := range []string{"10.0.0.11", "10.0.0.12"} {
		n.run(node, provideIptables)
	}
	n.controllerWithoutAnsible(map[string]string{})
	n.run(controllerAddress, "echo 10.0.0.11 hub.test >>/etc/hosts")
}

func aptSources() map[string]string {
	return map[string]string{"etc/apt/sources.list": "", "etc/apt/sources.list.d/": ""}
}

// withUpdatedNodes has nodes that took an update which the ISO lacks, and a folder that stands for a mirror.
func withUpdatedNodes(n *network) {
	in := version3(n)
	others := each("socat conntrack ebtables chrony ipvsadm", "1-1 amd64")
	old := []string{"ipset 7.15-1 amd64 libipset13 (= 7.15-1)", "libipset13 7.15-1 amd64"}
	updated := []string{"ipset 7.15-1build1 amd64 libipset13 (= 7.15-1build1)", "libipset13 7.15-1build1 amd64"}
	in.installed = append(in.installed, updated[1])

	vendor := newWorld(n)
	vendor.image("old.iso", osdetect.Debian, slices.Concat(others, old)...)
	iso, err := os.ReadFile(vendor.path("old.iso"))
	rig.Must(n, err)
	in.files[in.iso] = string(iso)
	vendor.image("mirror.iso", osdetect.Debian, slices.Concat(others, updated)...)
	rig.Write(n, n.data.bundle, map[string]string{"mirror/": ""})
	rig.Run(n, "bsdtar", "-xf", vendor.path("mirror.iso"), "-C", n.data.path("mirror"))
	n.kubeKeySite(in, aptSources())
}

// afterAFailure has nodes on which kk was interrupted while it had their sources set aside.
func afterAFailure(n *network) {
	n.kubeKeySite(version3(n), map[string]string{
		"etc/apt/sources.list.kubekey.bak":    "",
		"etc/apt/sources.list.d.kubekey.bak/": "",
		"etc/apt/sources.list.d/kubekey.list": "deb [trusted=yes]  file:///tmp/kubekey/iso   /\n",
	})
}
