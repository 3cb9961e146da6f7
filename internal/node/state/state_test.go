package state

import (
	"encoding/json"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
)

var byValue = cmp.Options{cmpopts.EquateComparable(netip.Prefix{}, netip.AddrPort{}), cmpopts.EquateEmpty()}

func readerOf(t *testing.T, files map[string]string) *reader {
	t.Helper()
	root := t.TempDir()
	rig.Write(t, root, files)
	for name := range files {
		if strings.HasPrefix(name, "usr/bin/") {
			rig.Must(t, os.Chmod(filepath.Join(root, name), 0o755))
		}
	}
	return newReader(rootfs.Root(root))
}

func TestStateInFiles(t *testing.T) {
	const cgroupsV1 = "#subsys_name\thierarchy\tnum_cgroups\tenabled\ncpu\t2\t1\t1\nmemory\t0\t1\t0\n"
	for _, c := range []struct {
		name        string
		files       map[string]string
		environment []string
		want        facts.NodeState
	}{
		{name: "memory", files: map[string]string{"proc/meminfo": "MemTotal:   2000 kB\nMemFree: 1 kB\n"}, want: facts.NodeState{MemoryKiB: 2000}},
		{name: "swap and forwarding", files: map[string]string{"proc/meminfo": "SwapTotal: 4 kB\n", "proc/sys/net/ipv4/ip_forward": "1\n"}, want: facts.NodeState{Swap: true, Forwards: true}},
		{name: "ufw is on", files: map[string]string{"etc/ufw/ufw.conf": "# ENABLED=no\r\nENABLED=yes\r\n"}, want: facts.NodeState{Firewall: facts.UFW}},
		{name: "ufw is off", files: map[string]string{"etc/ufw/ufw.conf": "# ENABLED=yes\nENABLED=no\n"}},
		{name: "ufw is on, in quotes", files: map[string]string{"etc/ufw/ufw.conf": `ENABLED="yes"`}, want: facts.NodeState{Firewall: facts.UFW}},
		{name: "an installer's account", files: map[string]string{"etc/passwd": "root:x:0:0\nkube:x:9:9\nkubeops:x:8:8\n"}, want: facts.NodeState{Users: []string{"kube"}}},
		{name: "drop-ins", files: map[string]string{
			"etc/systemd/system/containerd.service.d/proxy.conf":  "[Service]\r\nEnvironment=\"HTTPS_PROXY=http://me:secret@p\" \\\r\n  \"NO_PROXY=a,b\"\r\n",
			"etc/systemd/system/containerd.service.d/limits.conf": "[Service]\nLimitNOFILE=9\n# ExecStart=\n",
			"etc/systemd/system/docker.service.d/own.conf":        "[Service]\nExecStart=\nExecStart=/bin/dockerd\n",
			"etc/systemd/system/docker.service.d/own.conf.old":    "[Service]\nExecStart=\n",
		}, want: facts.NodeState{DropIns: []facts.DropIn{
			{Service: "containerd", Path: "/etc/systemd/system/containerd.service.d/proxy.conf", Proxy: &facts.Proxy{NoProxy: "a,b"}},
			{Service: "docker", Path: "/etc/systemd/system/docker.service.d/own.conf", SetsCommand: true},
		}}},
		{name: "cgroup v1 without memory", files: map[string]string{"proc/cgroups": cgroupsV1}, want: facts.NodeState{Cgroups: []string{"cpu"}, CgroupV1: true}},
		{name: "routes", files: map[string]string{
			"proc/net/route": "Iface Destination Gateway Flags RefCnt Use Metric Mask\neth0 00000000 0100000A 0003 0 0 0 00000000\n" +
				"eth1 0001A8C0 00000000 0001 0 0 0 00FFFFFF\ncali1 0540E90A 00000000 0005 0 0 0 FFFFFFFF\n",
			"proc/net/ipv6_route": "fd000000000000000000000000000000 40 0 00 0 0 0 0 1 eth0\n00000000000000000000000000000000 00 0 00 0 0 0 0 1 lo\n",
		}, want: facts.NodeState{Routes: []facts.Route{
			{To: netip.MustParsePrefix("0.0.0.0/0"), Interface: "eth0"}, {To: netip.MustParsePrefix("192.168.1.0/24"), Interface: "eth1"},
			{To: netip.MustParsePrefix("fd00::/64"), Interface: "eth0"},
		}}},
		{name: "a connection is no listener", files: map[string]string{
			"proc/net/tcp": "0: 0100007F:094B 00000000:0000 0A 0 0 0 0 0 11\n1: 0B00000A:192B 0C00000A:9000 01 0 0 0 0 0 12\n",
		}, want: facts.NodeState{Listeners: []facts.Listener{{At: netip.MustParseAddrPort("127.0.0.1:2379")}}}},
		{name: "name servers", files: map[string]string{"etc/resolv.conf": "# nameserver 1.1.1.1\r\nnameserver\t10.0.0.1\r\nsearch lab\n"},
			want: facts.NodeState{NameServers: []string{"10.0.0.1"}}},
		{name: "systemd-resolved runs", files: map[string]string{"proc/7/stat": "7 (systemd-resolve) S 1", "run/systemd/resolve/resolv.conf": "# none\n"},
			want: facts.NodeState{Running: []string{"systemd-resolved"}, Resolved: &facts.Resolved{}}},
		{name: "systemd-resolved was stopped", files: map[string]string{"run/systemd/resolve/resolv.conf": "# none\n"}},
		{name: "a zombie does not run", files: map[string]string{"proc/7/stat": "7 (kubelet) Z 1", "proc/8/stat": "8 (etcd) S 1"},
			want: facts.NodeState{Running: []string{"etcd"}}},
		{name: "cluster files", files: map[string]string{"etc/kubernetes/admin.conf": "", "usr/lib/systemd/system/kubelet.service": ""},
			want: facts.NodeState{ClusterFiles: []string{facts.AdminConf, "/usr/lib/systemd/system/kubelet.service"}}},
		{name: "proxy for every login", files: map[string]string{"etc/environment": "https_proxy=\"http://u:s3cr3t@p\"\nno_proxy='a,b'\n"},
			want: facts.NodeState{Proxy: &facts.Proxy{NoProxy: "a,b"}}},
		{name: "proxy of this login", environment: []string{"http_proxy=p", "no_proxy=a", "NO_PROXY=b"}, want: facts.NodeState{Proxy: &facts.Proxy{NoProxy: "b"}}},
		{name: "only no_proxy", environment: []string{"no_proxy=a"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := readerOf(t, c.files)
			if !c.want.CgroupV1 {
				rig.Write(t, string(r.root), map[string]string{"sys/fs/cgroup/cgroup.controllers": ""})
			}
			r.readFiles(c.environment)
			if diff := cmp.Diff(&c.want, r.state, byValue); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestThisMachine(t *testing.T) {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Must(t, err)
	defer server.Close()
	r := newReader(rootfs.Live)
	want := facts.Listener{At: netip.MustParseAddrPort(server.Addr().String()), Program: "state.test"}
	if got := r.listeners(); !slices.Contains(got, want) {
		t.Errorf("the listeners are %v, want %v among them", got, want)
	}
	if got := r.interfaces(); len(got) == 0 || got[0].Addresses[0].String() != "127.0.0.1/8" {
		t.Errorf("the interfaces are %v", got)
	}
	if _, found := (&facts.NodeState{Disks: r.disks()}).DiskOf("/var/lib/etcd"); !found {
		t.Error("no disk holds /var/lib/etcd")
	}
}

func TestLinkedFolderLiesOnItsTargetsDisk(t *testing.T) {
	r := readerOf(t, map[string]string{"var/lib/other": ""})
	rig.Must(t, os.Symlink("../../data/etcd", r.here("/var/lib/etcd")))
	state := facts.NodeState{Links: r.links(), Disks: []facts.Disk{{Path: "/"}, {Path: "/data"}, {Path: "/var"}}}
	for folder, want := range map[string]string{"/var/lib/etcd/member": "/data", "/var/lib/etcd-backup": "/var", "/database": "/"} {
		if disk, _ := state.DiskOf(folder); disk.Path != want {
			t.Errorf("%s lies on %s, want %s", folder, disk.Path, want)
		}
	}
}

func containerdPrinting(version, dump string) string {
	return "#!/bin/sh\n[ $1 != --version ] || exec echo containerd github.com/containerd/containerd " + version + " 7c3aca7\ncat <<'END'\n" + dump + "\nEND\n"
}

func TestRuntimes(t *testing.T) {
	const socket, configFile = "run/containerd/containerd.sock", "/etc/containerd/config.toml"
	const docker = "#!/bin/sh\necho Docker version 24.0.9, build 2936816\n"
	for _, c := range []struct {
		name  string
		files map[string]string
		want  facts.Runtime
	}{
		{"stopped containerd", map[string]string{"usr/bin/containerd": containerdPrinting("v1.7.13", "")}, facts.Runtime{Name: "containerd", Version: "1.7.13"}},
		{"Docker's containerd", map[string]string{"usr/bin/containerd": containerdPrinting("1.6.20~ds1", `disabled_plugins = ["cri"]`), socket: ""},
			facts.Runtime{Name: "containerd", Version: "1.6.20~ds1", Running: true, ConfigFile: configFile, CRIDisabled: true}},
		{"containerd 1", map[string]string{socket: "", "data/io.containerd.metadata.v1.bolt/meta.db": "\x00old/pause:3.6\x00", "usr/bin/containerd": containerdPrinting("v1.7.13", `
root = "/data"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "old/pause:3.6"
containerd.runtimes.runc.options.SystemdCgroup = true
registry.mirrors."docker.io".endpoint = ["http://u:s3cr3t@mirror"]
registry.configs.hub = {auth = {username = "u", password = "s3cr3t"}, tls = {insecure_skip_verify = true}}`)},
			facts.Runtime{
				Name: "containerd", Version: "1.7.13", Running: true, ConfigFile: configFile, DataFolder: "/data", SystemdCgroup: true,
				PauseImage: "old/pause:3.6", HasPauseImage: true, Mirrors: map[string][]string{"docker.io": {"http://mirror"}},
				Registries: map[string]facts.RuntimeRegistry{"hub": {SkipVerify: true, User: "u", Password: "s3cr3t"}},
			}},
		{"containerd 2 with its own file and a proxy", map[string]string{
			socket: "", "b/docker.io/hosts.toml": "", "proc/9/stat": "9 (containerd) S 1", "proc/9/cmdline": "containerd\x00--config=/c.toml\x00", "proc/9/environ": "HTTPS_PROXY=s3cr3t\x00",
			"usr/bin/containerd": containerdPrinting("v2.1.4", `[plugins.'io.containerd.cri.v1.images']
pinned_images.sandbox = 'registry.k8s.io/pause:3.10'
registry.config_path = '/a:/b'`),
		}, facts.Runtime{
			Name: "containerd", Version: "2.1.4", Running: true, ConfigFile: "/c.toml", PauseImage: "registry.k8s.io/pause:3.10",
			CertFolders: []string{"/a", "/b"}, HostFiles: []string{"docker.io"}, Proxy: &facts.Proxy{},
		}},
		{"unreadable settings", map[string]string{"usr/bin/containerd": containerdPrinting("v1.7.13", "s3cr3t"), socket: ""},
			facts.Runtime{Name: "containerd", Version: "1.7.13", Running: true, ConfigFile: configFile, Unread: "`containerd config dump` printed settings in an unknown format"}},
		{"Docker", map[string]string{
			"usr/bin/docker": docker, "var/run/docker.sock": "", "proc/9/stat": "9 (dockerd) S 1", "proc/9/cmdline": "dockerd\x00--insecure-registry\x00hub\x00",
			"etc/docker/daemon.json": `{"data-root": "/d", "exec-opts": ["native.cgroupdriver=systemd"], "registry-mirrors": ["https://m"]}`,
		}, facts.Runtime{
			Name: "docker", Version: "24.0.9", Running: true, ConfigFile: "/etc/docker/daemon.json", DataFolder: "/d", SystemdCgroup: true,
			CertFolders: []string{"/etc/docker/certs.d"}, Insecure: []string{"hub"}, Mirrors: map[string][]string{"docker.io": {"https://m"}},
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := readerOf(t, c.files).runtimes(t.Context())
			if diff := cmp.Diff([]facts.Runtime{c.want}, got, byValue); diff != "" {
				t.Error(diff)
			}
			if stored, _ := json.Marshal(got); strings.Contains(string(stored), "s3cr3t") {
				t.Errorf("the facts hold a password: %s", stored)
			}
		})
	}
}
