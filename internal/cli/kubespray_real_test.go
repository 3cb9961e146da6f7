//go:build real

package cli_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/hub"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/osdetect"
)

const kubesprayHosts = "[kube_control_plane]\nnode1 ansible_host=10.0.0.11 ip=10.0.0.11\n[kube_node]\nnode2 ansible_host=10.0.0.12 ip=10.0.0.12\n[etcd]\nnode1\n"

// kubesprayServers are the settings for a registry on plain HTTP, but for kube_image_repo.
const kubesprayServers = `registry_host: 10.0.0.5:5000
quay_image_repo: "{{ registry_host }}"
docker_image_repo: "{{ registry_host }}"
dl_k8s_io_url: http://10.0.0.5:8000
github_url: http://10.0.0.5:8000
ping_access_ip: false
`

const declaredHTTP = `containerd_registries_mirrors: [{prefix: "{{ registry_host }}", mirrors: [{host: "http://{{ registry_host }}", capabilities: [pull, resolve]}]}]` + "\n"

// withKubespray has fresh Rocky nodes, and offline settings in which one variable was forgotten.
func withKubespray(n *network) {
	n.data.image("rocky-9.4.iso", osdetect.RPM, each("socat nss", "1-1.el9 x86_64")...)
	rig.Must(n, os.CopyFS(n.data.path("kubespray"), os.DirFS(rig.Source("internal/installer/kubespray/testdata/checkout"))))
	rig.Write(n, n.data.path("kubespray/inventory/mycluster"), map[string]string{
		"inventory.ini": kubesprayHosts, "group_vars/all/offline.yml": kubesprayServers + declaredHTTP,
	})
	rig.Write(n, n.data.path("kubespray"), map[string]string{"galaxy.yml": "version: 2.30.0\n"})
	n.addNodeAddresses()
	n.serveAt(":8000", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "kubelet 1.34.3 amd64") }))
	push := n.startRegistry()
	push("calico/node:v3.0.0", "kube-apiserver:v1.34.3", "kube-controller-manager:v1.34.3", "kube-scheduler:v1.34.3", "kube-proxy:v1.34.3")

	files := rocky("9.4")
	files["etc/dnf/dnf.conf"] = "[main]\n"
	files["etc/yum.repos.d/rocky.repo"] = "[baseos]\nmirrorlist=https://mirrors.rockylinux.org/mirrorlist?repo=BaseOS-$releasever\n"
	files["etc/resolv.conf"] = "nameserver 10.0.0.5\n"
	n.nodes(files, osdetect.RPM, "dnf 4.14.0-9.el9 x86_64")
	n.controller(map[string]string{"etc/python": "", "root/.local/lib/python3.11/site-packages/jmespath.py": ""})
}

// addNodeAddresses makes the nodes' addresses those of an interface, where Kubespray looks for them.
func (n *network) addNodeAddresses() {
	rig.Run(n, "sh", "-c", "ip address add 10.0.0.11/24 dev lo && ip address add 10.0.0.12/24 dev lo")
}

// serveAt starts a server on a port of the controller's address.
func (n *network) serveAt(port string, handler http.Handler) {
	listener, err := net.Listen("tcp", controllerAddress+port)
	rig.Must(n, err)
	server := httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}} //nolint:gosec // a test's
	server.Start()
	n.Cleanup(server.Close)
}

// startRegistry has docker-registry answer on port 5000 of the controller. It runs outside the network, as every other goroutine does.
func (n *network) startRegistry() (push func(images ...string)) {
	var registry *hub.Registry
	var outside sync.WaitGroup
	outside.Go(func() { registry = hub.Debian(n, hub.Options{}) })
	outside.Wait()
	n.serveAt(":5000", httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: registry.Address}))
	return func(images ...string) {
		for _, image := range images {
			name, tag, _ := strings.Cut(image, ":")
			registry.Push(name, tag, "amd64")
		}
	}
}

// Kubespray runs the kubeadm that it downloads, and pulls with nerdctl. These stand in for them, and ask what they would.
const (
	listingKubeadm = `#!/bin/sh
[ "$2" = images ] || exit 0
r=$(sed -n 's/^imageRepository: //p' "${4#--config=}") v=$(sed -n 's/^kubernetesVersion: //p' "${4#--config=}")
for name in apiserver controller-manager scheduler proxy; do echo "$r/kube-$name:$v"; done
`
	askingNerdctl = `#!/usr/bin/python3
import sys, urllib.request
if "pull" in sys.argv:
    host, image = sys.argv[-1].split("/", 1)
    address = "http://%s/v2/%s/manifests/%s" % (host, *image.split(":"))
    urllib.request.urlopen(urllib.request.Request(address, headers={"Accept": "application/vnd.oci.image.manifest.v1+json"}))
else:
    print("none")
`
)

// TestCheckoutAReadySiteGetsThroughTheDownloadRole takes a real checkout of 2.28 or later from $KUBESPRAY, and the Ansible on the PATH.
// The servers get only what gapready reports as missing.
func TestCheckoutAReadySiteGetsThroughTheDownloadRole(t *testing.T) {
	checkout := os.Getenv("KUBESPRAY")
	if _, err := os.Stat(filepath.Join(checkout, "roles/kubespray_defaults")); checkout == "" || err != nil {
		t.Skip("set KUBESPRAY to a checkout of 2.28 or later")
	}
	binary, n, dir := rig.Binary(t), newNetwork(t), t.TempDir()
	n.addNodeAddresses()
	roots := n.debianNodes()
	n.serveAt(":8000", http.FileServer(http.Dir(dir+"/www")))
	push := n.startRegistry()

	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	members := tar.NewWriter(zipped)
	rig.Must(t, members.WriteHeader(&tar.Header{Name: "a/b/c/d/program", Mode: 0o755}))
	rig.Must(t, members.Close())
	rig.Must(t, zipped.Close())
	settings := kubesprayServers + fmt.Sprintf("kube_image_repo: 10.0.0.5:5000\nkubeadm_binary_checksum: sha256:%x\nbin_dir: /opt/bin\nkube_config_dir: /etc\nkube_owner: root\n"+
		"calico_datastore: etcd\nkubeadm_ignore_preflight_errors: [all]\n"+
		"ansible_ssh_private_key_file: %s/id_rsa\nansible_ssh_common_args: -o UserKnownHostsFile=%[2]s/known_hosts\nansible_python_interpreter: /usr/bin/python3\n",
		sha256.Sum256([]byte(listingKubeadm)), n.keys)
	for name := range strings.FieldsSeq("kubelet_binary kubectl_binary etcd_binary cni_binary crictl_binary runc_binary containerd containerd_archive nerdctl_archive calicoctl_binary") {
		settings += fmt.Sprintf("%s_checksum: sha256:%x\n", name, sha256.Sum256(archive.Bytes()))
	}
	rig.Write(t, dir, map[string]string{"hosts.ini": kubesprayHosts, "group_vars/all.yml": settings, "www/": ""})
	const anyAnsible = "minimal_ansible_version=2.11 maximal_ansible_version=3"
	check := func() (result report.Report, output string) {
		output = rig.Try(t, exec.Command(binary, "check", checkout, "-i", dir+"/hosts.ini", "-e", anyAnsible, "--state-dir", dir+"/state", "--format", "json")).Stdout
		rig.Must(t, json.Unmarshal([]byte(output), &result))
		return result, output
	}

	dump := func() []map[string]string {
		return []map[string]string{rig.Tree(t, checkout), rig.Tree(t, roots[0]), rig.Tree(t, roots[1])}
	}
	before := dump()
	first, output := check()
	refusesHTTP := false
	for _, finding := range first.Findings {
		refusesHTTP = refusesHTTP || finding.ID == report.Registry && finding.Status == report.Fail
		for _, match := range regexp.MustCompile(`(?m)^(http://)?10\.0\.0\.5:\d+/([^ \n]+)`).FindAllStringSubmatch(strings.Join(finding.Evidence, "\n"), -1) {
			switch {
			case finding.ID == report.ContainerImages:
				push(match[2])
			case strings.HasSuffix(match[2], "/kubeadm"):
				rig.Write(t, dir+"/www", map[string]string{match[2]: listingKubeadm})
			case finding.ID == report.Binaries:
				rig.Write(t, dir+"/www", map[string]string{match[2]: archive.String()})
			}
		}
	}
	if first.Verdict != report.NotReady || !refusesHTTP {
		t.Fatalf("empty servers, and a registry on HTTP that is not declared: %s", output)
	}

	rig.Write(t, dir, map[string]string{"group_vars/all.yml": settings + declaredHTTP})
	if second, output := check(); second.Verdict != report.Ready {
		t.Fatalf("not ready: %s", output)
	}
	if diff := cmp.Diff(before, dump()); diff != "" {
		t.Errorf("check changed the checkout or a node:\n%s", diff)
	}

	rig.Write(t, dir, map[string]string{"play.yml": "- import_playbook: " + checkout + "/playbooks/boilerplate.yml\n- {hosts: k8s_cluster, roles: [kubespray_defaults, network_facts, download]}\n"})
	install := exec.Command("ansible-playbook", "-i", dir+"/hosts.ini", "-e", anyAnsible, "-e", "{ansible_become: false, download_retries: 1, credentials_dir: "+dir+"}", dir+"/play.yml")
	install.Dir = checkout
	install.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "ANSIBLE_CACHE_PLUGIN=memory", "PYTHONDONTWRITEBYTECODE=1", "ANSIBLE_HOME="+dir, "ANSIBLE_CALLBACKS_ENABLED=none",
		"ANSIBLE_SSH_CONTROL_PATH_DIR="+n.keys, "ANSIBLE_GATHER_SUBSET=min")
	result := rig.Try(t, install)
	if recap := result.Stdout[max(0, len(result.Stdout)-2000):]; result.Exit != 0 {
		t.Errorf("the download role failed:\n%s\n%s", recap, result.Stderr)
	} else {
		t.Log(recap[strings.LastIndex(recap, "PLAY RECAP"):])
	}
}

// debianNodes starts two nodes that look as if systemd ran them, and that have Kubespray's packages. It returns their roots.
func (n *network) debianNodes() (roots []string) {
	for i, name := range []string{"node1", "node2"} {
		address := fmt.Sprint("10.0.0.1", i+1)
		roots = append(roots, n.TempDir())
		n.boot(name, address, roots[i], map[string]string{
			"etc/os-release": "ID=debian\nNAME=Debian\nVERSION_ID=12\nVERSION_CODENAME=bookworm\n", "etc/debian_version": "12.5\n", "etc/python": "",
			"var/lib/dpkg/status": statusFile(each(kubesprayOnUbuntu+" gnupg mergerfs", "1 amd64")), "etc/resolv.conf": "nameserver 10.0.0.5\n",
			"opt/bin/nerdctl": askingNerdctl,
		})
		n.run(address, "mkdir -p /run/systemd/system")
	}
	return roots
}
