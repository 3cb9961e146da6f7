package osdetect

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"unicode/utf16"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/dev/rig"
)

type files = map[string]string

func osRelease(name, id, versionID, version string, more ...string) string {
	lines := []string{`NAME="` + name + `"`, `ID="` + id + `"`, `VERSION_ID="` + versionID + `"`, `VERSION="` + version + `"`}
	return strings.Join(append(lines, more...), "\n") + "\n"
}

func inMemory(tree files) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range tree {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

type system struct {
	want string
	tree files
}

func systems() map[string]system {
	const release = "etc/os-release"
	centos := osRelease("CentOS Linux", "centos", "7", "7 (Core)", `ID_LIKE="rhel fedora"`)
	kylin := func(codeName string) files {
		return files{
			release:           osRelease("Kylin Linux Advanced Server", "kylin", "V10", "V10 ("+codeName+")"),
			"etc/lsb-release": "DISTRIB_ID=Kylin\nDISTRIB_RELEASE=V10\n",
		}
	}
	euler := func(number, version string) files {
		return files{release: osRelease("openEuler", "openEuler", number, version)}
	}
	uos := osRelease("UnionTech OS Server 20", "UOS", "20", "20")
	return map[string]system{
		"CentOS after yum update":      {"centos|CentOS|7.8|7|rpm|true", files{release: centos, "etc/centos-release": "CentOS Linux release 7.8.2003 (Core)\n"}},
		"CentOS, only redhat-release":  {"centos|CentOS|7.9|7|rpm|true", files{release: centos, "etc/redhat-release": "CentOS Linux release 7.9.2009 (Core)\n"}},
		"CentOS without a minor":       {"centos|CentOS|7|7|rpm|true", files{release: centos}},
		"CentOS disguised as RHEL":     {"centos|CentOS|7|7|rpm|true", files{release: centos, "etc/redhat-release": "Red Hat Enterprise Linux Server release 7.2 (Maipo)\n"}},
		"CentOS, another major's file": {"centos|CentOS|7|7|rpm|true", files{release: centos, "etc/centos-release": "CentOS release 6.10 (Final)\n"}},
		"CentOS 6":                     {"centos|CentOS|6.10|6|rpm|true", files{"etc/centos-release": "CentOS release 6.10 (Final)\n", "etc/lsb-release": "LSB_VERSION=base-4.0-amd64\n"}},
		"CentOS, empty os-release":     {"centos|CentOS|7.8|7|rpm|true", files{release: "", "etc/centos-release": "CentOS Linux release 7.8.2003 (Core)\n"}},
		"Oracle 6": {"ol|Oracle Linux|6.10|6|rpm|true", files{
			"etc/oracle-release": "Oracle Linux Server release 6.10\n",
			"etc/redhat-release": "Red Hat Enterprise Linux Server release 6.10 (Santiago)\n",
		}},
		"Anolis":   {"anolis|Anolis OS|8.8|8|rpm|true", files{release: osRelease("Anolis OS", "anolis", "8", "8"), "etc/anolis-release": "Anolis OS release 8.8\n"}},
		"Amazon 2": {"amzn|Amazon Linux|2|2|rpm|true", files{release: osRelease("Amazon Linux", "amzn", "2", "2"), "etc/system-release": "Amazon Linux release 2 (Karoo)\n"}},
		"TencentOS": {"tencentos|TencentOS|3.1|3|rpm|true", files{
			release:              osRelease("TencentOS Server", "tencentos", "3.1", "3.1 (Final)", `ID_LIKE="rhel fedora centos"`),
			"etc/centos-release": "CentOS Linux release 8.4.2105 (Core)\n",
		}},
		"Kylin SP1":                {"kylin|Kylin|V10 SP1|V10 SP1|rpm|true", kylin("Tercel")},
		"Kylin SP2":                {"kylin|Kylin|V10 SP2|V10 SP2|rpm|true", kylin("Sword")},
		"Kylin SP3":                {"kylin|Kylin|V10 SP3|V10 SP3|rpm|true", kylin("Lance")},
		"Kylin SP3-2403":           {"kylin|Kylin|V10 SP3-2403|V10 SP3-2403|rpm|true", kylin("Halberd")},
		"Kylin GFB":                {"kylin|Kylin|V10 GFB|V10 GFB|rpm|true", kylin("GFB")},
		"Kylin V11":                {"kylin|Kylin|V11|V11|rpm|true", files{release: osRelease("Kylin Linux Advanced Server", "kylin", "V11", "V11 (Swan25)")}},
		"BCLinux for Euler":        {"bclinux|BCLinux|21.10|21.10|rpm|true", files{release: osRelease("BigCloud Enterprise Linux", "bclinux", "21.10", "21.10 (LTS-SP2)")}},
		"BCLinux 8":                {"bclinux|BCLinux|8.8|8|rpm|true", files{release: osRelease("BigCloud Enterprise Linux", "bclinux", "8.8", "8.8 (Core)", `ID_LIKE="rhel fedora centos anolis"`)}},
		"OpenCloudOS 8":            {"opencloudos|OpenCloudOS|8.6|8|rpm|true", files{release: osRelease("OpenCloudOS", "opencloudos", "8.6", "8.6", `ID_LIKE="rhel fedora"`)}},
		"OpenCloudOS 9":            {"opencloudos|OpenCloudOS|9.2|9|rpm|true", files{release: osRelease("OpenCloudOS", "opencloudos", "9.2", "9.2", `ID_LIKE="opencloudos"`)}},
		"Alibaba Cloud Linux":      {"alinux|Alibaba Cloud Linux|3|3|rpm|true", files{release: osRelease("Alibaba Cloud Linux", "alinux", "3", "3 (Soaring Falcon)", `PLATFORM_ID="platform:al8"`)}},
		"EulerOS":                  {"euleros|EulerOS|2.0 SP10|2.0 SP10|rpm|true", files{release: osRelease("EulerOS", "euleros", "2.0", "2.0 (SP10)")}},
		"NeoKylin":                 {"neokylin|NeoKylin|7.6|7|rpm|true", files{release: osRelease("NeoKylin Linux Advanced Server", "neokylin", "V7Update6", "V7Update6 (Chromium)", `ID_LIKE="fedora"`)}},
		"in no table, with dnf":    {"x|X|1||rpm|false", files{release: osRelease("X", "x", "1", "1"), "var/lib/rpm/Packages": "db", "usr/bin/dnf": ""}},
		"in no table, with zypper": {"x|X|1|||false", files{release: osRelease("X", "x", "1", "1"), "var/lib/rpm/Packages": "db", "usr/bin/zypper": ""}},
		"in no table, with apt":    {"x|X|1||deb|false", files{release: osRelease("X", "x", "1", "1"), "var/lib/dpkg/status": "Package: bash\n", "usr/bin/apt-get": ""}},
		"Kylin, unknown code":      {"kylin|Kylin|V10 (Pike)||rpm|false", kylin("Pike")},
		"Kylin, only its banner":   {"kylin|Kylin|V10 SP3|V10 SP3|rpm|true", files{"etc/kylin-release": "Kylin Linux Advanced Server release V10 (Lance)\n"}},
		"Kylin desktop":            {"kylin|Kylin|v10||deb|false", files{release: osRelease("Kylin", "kylin", "v10", "V10 (SP1)", "ID_LIKE=debian")}},
		"an ID that holds kylin":   {"rockylinux|Rocky Linux|8.4|||false", files{release: osRelease("Rocky Linux", "rockylinux", "8.4", "8.4")}},
		"openEuler":                {"openEuler|openEuler|20.03|20.03|rpm|true", euler("20.03", "20.03 (LTS)")},
		"openEuler SP4":            {"openEuler|openEuler|20.03 SP4|20.03 SP4|rpm|true", euler("20.03", "20.03 (LTS-SP4)")},
		"openEuler, only banner":   {"openEuler|openEuler|22.03 SP1|22.03 SP1|rpm|true", files{"etc/openEuler-release": "openEuler release 22.03 (LTS-SP1)\n"}},
		"UOS with dpkg":            {"UOS|UOS|20|20|deb|true", files{release: uos, "var/lib/dpkg/status": "Package: bash\n", "var/lib/rpm/Packages": "unused"}},
		"UOS with rpm":             {"UOS|UOS|20|20|rpm|true", files{release: uos, "var/lib/rpm/Packages": "db"}},
		"UOS without a database":   {"UOS|UOS|20|||false", files{release: uos}},
		"Ubuntu":                   {"ubuntu|Ubuntu|18.04.3|18.04|deb|true", files{release: osRelease("Ubuntu", "ubuntu", "18.04", "18.04.3 LTS (Bionic Beaver)"), "etc/debian_version": "buster/sid\n"}},
		"Ubuntu, only lsb":         {"ubuntu|Ubuntu|12.04.5|12.04|deb|true", files{"etc/lsb-release": "DISTRIB_ID=Ubuntu\nDISTRIB_RELEASE=12.04\nDISTRIB_DESCRIPTION=\"Ubuntu 12.04.5 LTS\"\n"}},
		"Debian 6":                 {"debian|Debian|6.0.10|6|deb|true", files{"etc/debian_version": "6.0.10\n"}},
		"Debian, half upgraded":    {"debian|Debian|12|12|deb|true", files{release: osRelease("Debian GNU/Linux", "debian", "12", "12"), "etc/debian_version": "trixie/sid\n"}},
		"Scientific Linux 6":       {"scientific|Scientific Linux|6.4|||false", files{"etc/redhat-release": "Scientific Linux release 6.4 (Carbon)\n"}},
		"a derivative of Ubuntu":   {"pop|Pop!_OS|22.04||deb|false", files{release: osRelease("Pop!_OS", "pop", "22.04", "22.04 LTS", `ID_LIKE="ubuntu debian"`)}},
		"quotes and comments":      {`x|It's "x" $1|1|||false`, files{release: "# ID=ubuntu\nID='x' # ours\nNAME=\"It's \\\"x\\\" \\$1\"\nVERSION_ID=1\n"}},
	}
}

func TestSystemsInEverySavedForm(t *testing.T) {
	forms := map[string]func(string) string{
		"as shipped":       func(text string) string { return text },
		"CRLF":             func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"BOM":              func(text string) string { return "\ufeff" + text },
		"trailing spaces":  func(text string) string { return strings.ReplaceAll(text, "\n", " \t\n") },
		"no final newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
		"GBK comment":      func(text string) string { return "# \xd7\xa2\xca\x5c\n" + text },
		"UTF-16": func(text string) string {
			var data []byte
			for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
				data = append(data, byte(unit), byte(unit>>8))
			}
			return string(data)
		},
	}
	for name, system := range systems() {
		for form, save := range forms {
			tree := maps.Clone(system.tree)
			for file, text := range tree {
				tree[file] = save(text)
			}
			if got, err := Detect(inMemory(tree)); err != nil || line(got) != system.want {
				t.Errorf("%s, %s: got %s, %v; want %s", name, form, line(got), err, system.want)
			}
		}
	}
}

func TestJSON(t *testing.T) {
	release, err := Detect(inMemory(files{
		"usr/lib/os-release": osRelease("Rocky Linux", "rocky", "9.3", "9.3 (Blue Onyx)", `ID_LIKE="rhel centos fedora"`, "PLATFORM_ID=platform:el9", "VERSION_CODENAME=onyx"),
		"usr/bin/sh":         "\x7fELF\x02\x01" + strings.Repeat("\x00", 12) + "\xb7\x00",
	}))
	rig.Must(t, err)
	got, err := json.Marshal(release)
	rig.Must(t, err)
	const want = `{"id":"rocky","name":"Rocky Linux","release":"9.3","series":"9","family":"rpm","arch":"arm64","supported":true,` +
		`"version_id":"9.3","version":"9.3 (Blue Onyx)","id_like":"rhel centos fedora","platform":"platform:el9","codename":"onyx"}`
	if string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestLinksStayInTheTree(t *testing.T) {
	for _, target := range []string{"/usr/lib/os-release", "../../../../../../../../usr/lib/os-release", "/lib/os-release"} {
		dir := t.TempDir()
		rig.Write(t, dir, files{
			"etc/os-release":     "-> " + target,
			"lib":                "-> /usr/lib",
			"bin":                "-> /usr/bin",
			"usr/lib/os-release": "ID=inside\n",
		})
		for _, fsys := range []fs.FS{os.DirFS(dir), rootfs.Root(dir)} {
			if got, err := Detect(fsys); err != nil || got.ID != "inside" || got.Arch != "" {
				t.Errorf("%T, link to %s: got %+v, %v", fsys, target, got, err)
			}
		}
	}
}

func TestUnreadableIsAnError(t *testing.T) {
	centos := osRelease("CentOS Linux", "centos", "7", "7")
	for name, test := range map[string]struct {
		tree files
		want error
	}{
		"nothing":       {files{}, ErrNoRelease},
		"dangling link": {files{"etc/os-release": "-> gone"}, ErrNoRelease},
		"not text":      {files{"etc/os-release": "\x00\x01\x02"}, ErrNoRelease},
		"looping link":  {files{"etc/os-release": "-> os-release"}, syscall.ELOOP},
		"huge":          {files{"etc/os-release": strings.Repeat("#", textfile.MaxConfigSize+1)}, textfile.ErrTooLarge},
		"minor's file":  {files{"etc/os-release": centos, "etc/centos-release/": ""}, textfile.ErrSpecial},
	} {
		dir := t.TempDir()
		rig.Write(t, dir, test.tree)
		if got, err := Detect(os.DirFS(dir)); !errors.Is(err, test.want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestPipeIsNotOpened(t *testing.T) {
	dir := t.TempDir()
	rig.Write(t, dir, files{"etc/": ""})
	rig.Must(t, syscall.Mkfifo(filepath.Join(dir, "etc/os-release"), 0o644))
	if _, err := Detect(os.DirFS(dir)); err == nil || err.Error() != "cannot read etc/os-release: not a regular file" {
		t.Errorf("got %v", err)
	}
}

func TestArchOfARealProgram(t *testing.T) {
	self, err := os.Executable()
	rig.Must(t, err)
	program, err := os.ReadFile(self)
	rig.Must(t, err)
	got, err := Detect(inMemory(files{"etc/os-release": "ID=x", "bin/sh": "#!/bin/busybox sh, a script\n", "usr/bin/env": string(program[:64])}))
	if err != nil || got.Arch != runtime.GOARCH {
		t.Errorf("got %q, %v", got.Arch, err)
	}
}

func TestArch(t *testing.T) {
	for name, want := range map[string]string{
		"x86_64": "amd64", "AMD64": "amd64", "aarch64": "arm64", "armhf": "arm", "armv7hl": "arm", "i686": "386",
		"ppc64el": "ppc64le", "loongarch64": "loong64", "s390x": "s390x", "noarch": "", "all": "", "src": "", "": "",
	} {
		if got, known := Arch(name); got != want || known != (want != "") {
			t.Errorf("Arch(%q) = %q, %t", name, got, known)
		}
	}
}

func FuzzDetect(f *testing.F) {
	names := []string{"etc/os-release", "etc/centos-release", "etc/lsb-release", "etc/debian_version"}
	for _, s := range systems() {
		f.Add(s.tree[names[0]], s.tree[names[1]], s.tree[names[2]], s.tree[names[3]])
	}
	f.Fuzz(func(t *testing.T, release, banner, lsb, debian string) {
		got, err := Detect(inMemory(files{names[0]: release, names[1]: banner, names[2]: lsb, names[3]: debian, "bin/sh": banner}))
		if err != nil && !errors.Is(err, ErrNoRelease) || err == nil && (got.ID == "" || got.Name == "") {
			t.Fatalf("got %+v, %v", got, err)
		}
		if got.Supported != (got.Series != "") || got.Supported && (got.Family == "" || !strings.HasPrefix(got.Release, got.Series)) {
			t.Fatalf("contradicts itself: %+v", got)
		}
	})
}
