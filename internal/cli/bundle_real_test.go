//go:build real

package cli_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

// buildEmptyRPMs returns a folder of packages from rpmbuild.
func buildEmptyRPMs(t *testing.T, names, tag, arch string) string {
	top := t.TempDir()
	spec := "Name: all\nVersion: 1\nRelease: 1." + tag + "\nSummary: -\nLicense: MIT\n%description\n-\n"
	for name := range strings.FieldsSeq(names) {
		spec += fmt.Sprintf("%%package -n %[1]s\nSummary: -\n%%description -n %[1]s\n-\n%%files -n %[1]s\n", name)
	}
	rig.Write(t, top, map[string]string{"all.spec": spec})
	rig.Run(t, "rpmbuild", "-bb", "--target", arch, "-D", "_topdir "+top, filepath.Join(top, "all.spec"))
	return filepath.Join(top, "RPMS", arch)
}

func buildEmptyDebs(t *testing.T, names string) string {
	folder := t.TempDir()
	for name := range strings.FieldsSeq(names) {
		tree := t.TempDir()
		rig.Write(t, tree, map[string]string{"DEBIAN/control": "Package: " + name + "\nVersion: 1-1\nArchitecture: amd64\nMaintainer: -\nDescription: -\n"})
		rig.Run(t, "dpkg-deb", "--build", tree, folder)
	}
	return folder
}

func shellIn(t *testing.T, dir, script string, args ...string) {
	shell := exec.Command("bash", append([]string{"-euo", "pipefail", "-c", script, "bash"}, args...)...)
	shell.Dir = dir
	rig.Output(t, shell)
}

const scanPackages = "dpkg-scanpackages . | gzip >Packages.gz"

// vendorBundle is the Repos listing of kubesphere-all-offline-v2.1.1, made with the vendor's kind of tools.
func vendorBundle(t *testing.T) *world {
	w := newWorld(t)
	rpms, debs, other := buildEmptyRPMs(t, kubeSphereRPMs, "el7", "x86_64"), buildEmptyDebs(t, kubeSphereDebs), t.TempDir()
	rig.Run(t, "createrepo_c", rpms)
	shellIn(t, debs, scanPackages)
	rig.Write(t, other, map[string]string{"v1.15.5/kubeadm": "-"})
	w.write(map[string]string{
		"Repos/centos-7.4-amd64.iso": "-> centos-7.7-amd64.iso", "Repos/centos-7.5-amd64.iso": "-> centos-7.7-amd64.iso",
		"Repos/centos-7.6-amd64.iso": "-> centos-7.7-amd64.iso", "Repos/ubuntu-18.04.3-server-amd64.iso": "-> ubuntu-18.04.1-server-amd64.iso",
		"Repos/registry-images.tar": "-", "Repos/images-v2.1.1/": "",
	})
	for name, folder := range map[string]string{
		"centos-7.7-amd64": rpms, "k8s": other, "pip27": other, "ubuntu-16.04.5-server-amd64": debs,
		"ubuntu-16.04.6-server-amd64": debs, "ubuntu-18.04.1-server-amd64": debs, "ubuntu-18.04.2-server-amd64": debs,
	} {
		rig.Run(t, "genisoimage", "-quiet", "-r", "-o", w.path("Repos/"+name+".iso"), folder)
	}
	return w
}

// realRoot is a node with a real package database. Without a tag it uses dpkg.
func realRoot(t *testing.T, system map[string]string, tag, arch string) string {
	root := t.TempDir()
	rig.Write(t, root, system)
	if tag == "" {
		rig.Write(t, root, map[string]string{"var/lib/dpkg/status": "Package: bash\nStatus: install ok installed\nArchitecture: amd64\nVersion: 4.4\n"})
		return root
	}
	shellIn(t, buildEmptyRPMs(t, "bash curl", tag, arch), `rpm --root "$1" --dbpath /var/lib/rpm -i --justdb --nodeps --ignorearch *.rpm`, root)
	return root
}

func TestRealVendorBundle(t *testing.T) {
	w := vendorBundle(t)
	for _, c := range []struct {
		name, root    string
		before, after int
		chosen, link  string
		reason        string
	}{
		{"7.8", realRoot(t, centOS("7.8"), "el7", "x86_64"), 1, 0, iso77, iso78, ""},
		{"7.9", realRoot(t, centOS("7.9"), "el7", "x86_64"), 1, 0, iso77, iso79, ""},
		{"7.6", realRoot(t, centOS("7.6"), "el7", "x86_64"), 0, 0, iso77, "", ""},
		{"18.04.3", realRoot(t, ubuntu("18.04.3"), "", ""), 0, 0, "Repos/ubuntu-18.04.1-server-amd64.iso", "", ""},
		{"18.04.4", realRoot(t, ubuntu("18.04.4"), "", ""), 1, 0, "Repos/ubuntu-18.04.2-server-amd64.iso", "Repos/ubuntu-18.04.4-server-amd64.iso", ""},
		{"8", realRoot(t, centOS("8.2"), "el8", "x86_64"), 1, 1, "", "", "The bundle has no valid ISO for CentOS 8"},
		{"aarch64", realRoot(t, centOS("7.8"), "el7", "aarch64"), 1, 1, "", "", "does not use an ISO on CentOS 7.8 arm64"},
		{"truncated", realRoot(t, centOS("7.8"), "el7", "x86_64"), 1, 1, "", "", "truncated"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.name == "truncated" {
				rig.Must(t, os.Truncate(w.path(iso77), 100<<10))
			}
			before, rootBefore := rig.Tree(t, w.bundle), rig.Tree(t, c.root)
			runReport(t, c.before, "check", w.bundle, "--root", c.root)
			o := runReport(t, c.after, "fix", w.bundle, "--root", c.root, "--state-dir", w.state).says(c.reason)
			if o.Nodes[0].Image.Chosen != c.chosen || (len(o.Changes) == 1) != (c.link != "") {
				t.Fatalf("chose %q with changes %v", o.Nodes[0].Image.Chosen, o.Changes)
			}
			if target, _ := os.Readlink(w.path(c.link)); c.link != "" && target != filepath.Base(c.chosen) {
				t.Errorf("%s -> %q", c.link, target)
			}
			runText(t, 0, "undo", "--state-dir", w.state)
			if !maps.Equal(before, rig.Tree(t, w.bundle)) || !maps.Equal(rootBefore, rig.Tree(t, c.root)) {
				t.Error("the bundle or the node is not as it was")
			}
		})
	}
}

// TestRealThisMachine checks the machine that runs the tests, which must be Debian, and only reads it.
func TestRealThisMachine(t *testing.T) {
	w, debs := newWorld(t), t.TempDir()
	// Nothing on a build machine depends on these.
	wanted := []string{"ipvsadm", "ebtables", "conntrack"}
	plan := rig.Run(t, "apt-get", append([]string{"-s", "--no-install-recommends", "install"}, wanted...)...)
	var needed []string
	for _, match := range regexp.MustCompile(`(?m)^Inst (\S+)`).FindAllStringSubmatch(plan, -1) {
		needed = append(needed, match[1])
	}
	// The tests have no network, so each package is an empty one with the control data from apt's lists.
	shellIn(t, debs, `for name in $(printf '%s\n' "$@" | sort -u); do
		mkdir -p -m 755 tree/DEBIAN && apt-cache show --no-all-versions "$name" | grep -vE '^(Filename|Size|MD5sum|SHA[0-9]+):' >tree/DEBIAN/control
		dpkg-deb --build tree .; done; rm -r tree; `+scanPackages, slices.Concat(wanted, needed)...)
	release := strings.TrimSpace(rig.Run(t, "cat", "/etc/debian_version"))
	series, _, _ := strings.Cut(release, ".")
	image := "debian-" + series + "-debs.iso"
	rig.Run(t, "genisoimage", "-quiet", "-r", "-o", w.path(image), debs)

	args := []string{"check", w.bundle, "--probe=false", "--ignore", "ansible.netaddr", "--ignore", "package-manager"}
	for _, name := range wanted {
		args = append(args, "--package", name)
	}
	o := runReport(t, 0, args...).chose("", image).has(report.ImageIntegrity, report.Pass, "match their checksums").
		has(report.Mount, report.Warn, "--mount").has(report.RepoSources, report.Warn, "")
	node := o.Nodes[0]
	var planned []string
	for _, step := range slices.Concat(node.Packages.Install, node.Packages.Upgrade) {
		planned = append(planned, step.Name)
	}
	slices.Sort(planned)
	slices.Sort(needed)
	arch := strings.TrimSpace(rig.Run(t, "dpkg", "--print-architecture"))
	if node.OS.ID != "debian" || node.OS.Release != release || node.OS.Arch != arch || !slices.Equal(planned, needed) {
		t.Errorf("%+v installs %v; want Debian %s %s and %v", node.OS, planned, release, arch, needed)
	}
	runReport(t, 1, append(args, "--package", "sl")...).has(report.Packages, report.Fail, "Missing packages: sl")
}

func TestRealAwkwardPlaces(t *testing.T) {
	w := centOS78World(t)
	w.el7Image(iso77)
	rig.Kernel(t, `
cp -a '`+w.dir+`' /case && cd /case && chmod -R a+rX /case
cp "$(command -v gapready)" /usr/local/bin/gapready
exits() { local want=$1 text=$2 code=0; shift 2; "$@" >/out.txt 2>&1 || code=$?; cat /out.txt; [ $code = "$want" ] && grep -q -- "$text" /out.txt; }
nobody() { setpriv --reuid 65534 --regid 65534 --clear-groups /usr/local/bin/gapready "$@"; }

listing=$(ls -A bundle/Repos)
mount --bind -o ro bundle bundle
exits 4 'read-only' gapready fix bundle --facts facts
umount bundle

for module in nls/nls_cp437 nls/nls_ascii nls/nls_iso8859-1 nls/nls_utf8 fat/fat fat/vfat; do busybox insmod /usr/lib/uml/modules/*/kernel/fs/$module.ko || true; done
truncate -s 40M /fat && busybox mkdosfs /fat && mkdir usb && mount -o loop /fat usb && cp -r bundle/Repos usb
exits 4 'symbolic link\|symlink' gapready fix usb --facts facts
[ "$(ls -A usb/Repos)" = "$listing" ]

[ ! -e /var/lib/gapready ]
mkdir -m 700 /var/lib/gapready
exits 4 'another run' flock /var/lib/gapready/lock gapready fix bundle --facts facts
exits 1 'does not exist' nobody check bundle --facts facts
exits 4 'ermission' nobody fix bundle --facts facts --state-dir /tmp/nobody
[ "$(ls -A bundle/Repos)" = "$listing" ]
exits 0 'othing to undo' gapready undo

exits 0 applied gapready fix bundle --facts facts --strict=false
chmod 600 bundle/Repos/centos-7.7-amd64.iso
exits 3 'permission denied' nobody check bundle --facts facts
chmod 700 bundle/Repos
exits 3 'permission denied' nobody check bundle --facts facts
chmod 700 bundle
exits 2 'permission denied' nobody check bundle --facts facts
`)
}
