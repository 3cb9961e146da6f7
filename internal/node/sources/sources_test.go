package sources

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/base/optional"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/rpm/yumconf"
)

const (
	sampleRepo = `# CentOS-Base.repo
[base]
name=CentOS-$releasever - Base
mirrorlist=http://mirrorlist.centos.org/?release=$releasever&arch=$basearch
#baseurl=http://mirror.centos.org/centos/$releasever/os/$basearch/

[extras]
baseurl=http://mirrors.aliyun.com/centos/$releasever/extras/
        http://mirrors.cloud.aliyuncs.com/centos/$releasever/extras/
enabled = 1

[plus]
baseurl=http://mirror.centos.org/plus
enabled=0

[own-$releasever]
mirrorlist=http://mirrorlist.centos.org/
baseurl=file:///srv/my%20repo/${releasever}/$basearch
`
	sampleList = `deb http://archive.ubuntu.com/ubuntu jammy main universe # stock
# deb http://archive.ubuntu.com/ubuntu jammy-updates main
deb [ arch=amd64 trusted=yes ] "file:/srv/my repo" ./
deb-src https://mirrors.tuna.tsinghua.edu.cn/ubuntu jammy main
deb cdrom:[Debian 12 #1]/ bookworm main
`
	sampleSources = `## Ubuntu sources
Types: deb
URIs: http://archive.ubuntu.com/ubuntu/
Suites: noble noble-updates
Components: main

Types: deb deb-src
URIs: http://security.ubuntu.com/ubuntu/
# ours
 http://nexus.corp:8081/ubuntu
Suites: noble-security
Components: main

types: deb
uris: https://download.docker.com/linux/ubuntu
suites: noble
components: stable
enabled: yes

Types: deb
URIs: http://ports.ubuntu.com/
Enabled: no
`
)

var samples = map[string]string{"a.repo": sampleRepo, "a.list": sampleList, "a.sources": sampleSources}

func readerOf(name string) Reader {
	if strings.HasSuffix(name, ".repo") {
		return Reader{Manager: deps.Dnf, Vars: map[string]string{"releasever": "8", "basearch": "x86_64"}}
	}
	return Reader{Manager: deps.Apt}
}

func dump(file File) []string {
	var lines []string
	for _, entry := range file.Entries {
		lines = append(lines, fmt.Sprintf("%d %s %v online=%t", entry.Line, entry.ID, entry.Locations, file.Online(entry)))
	}
	return lines
}

func TestEveryFormGivesTheSameEntries(t *testing.T) {
	want := map[string][]string{
		"a.repo": {
			"2 base [http://mirrorlist.centos.org] online=true",
			"7 extras [http://mirrors.aliyun.com http://mirrors.cloud.aliyuncs.com] online=true",
			"16 own-8 [file:///srv/my repo/8/x86_64 http://mirrorlist.centos.org] online=false",
		},
		"a.list": {
			"1  [http://archive.ubuntu.com] online=true",
			"3  [file:///srv/my repo] online=false",
			"4  [https://mirrors.tuna.tsinghua.edu.cn] online=true",
			"5  [cdrom:] online=false",
		},
		"a.sources": {
			"2  [http://archive.ubuntu.com] online=true",
			"7  [http://security.ubuntu.com http://nexus.corp:8081] online=true",
			"14  [https://download.docker.com] online=true",
		},
	}
	for name, text := range samples {
		flaws := map[string]textfile.Flaw{"cr": textfile.FlawCR, "utf-16": textfile.FlawUTF16}
		if name != "a.repo" {
			flaws["bom"] = textfile.FlawBOM
		}
		for form, data := range rig.Forms(text) {
			file := readerOf(name).Parse(name, []byte(data))
			if diff := cmp.Diff(want[name], dump(file)); diff != "" || file.Flaw != flaws[form] {
				t.Errorf("%s, %s: flaw %q, want %q\n%s", name, form, file.Flaw, flaws[form], diff)
			}
		}
	}
}

func TestDisableOnlineKeepsEveryOtherByte(t *testing.T) {
	edits := map[string]*strings.Replacer{
		"a.repo": strings.NewReplacer("&arch=$basearch\n", "&arch=$basearch\nenabled=0\n", "enabled = 1", "enabled = 0"),
		"a.list": strings.NewReplacer("deb http://archive.ubuntu.com/ubuntu jammy ", "# deb http://archive.ubuntu.com/ubuntu jammy ", "deb-src", "# deb-src"),
		"a.sources": strings.NewReplacer("sources\nTypes", "sources\nEnabled: no\nTypes", "enabled: yes", "enabled: no",
			"URIs: http://security", "# URIs: http://security", "# ours", "# # ours",
			" http://nexus.corp:8081/ubuntu", "#  http://nexus.corp:8081/ubuntu\nURIs: http://nexus.corp:8081/ubuntu"),
	}
	for name, text := range samples {
		want := rig.Forms(edits[name].Replace(text))
		for _, form := range []string{"plain", "crlf", "bom", "no final newline", "gbk comment"} {
			data := []byte(rig.Forms(text)[form])
			if diff := cmp.Diff(want[form], string(readerOf(name).Parse(name, data).DisableOnline(data))); diff != "" {
				t.Errorf("%s, %s: %s", name, form, diff)
			}
		}
	}
}

// oddities are files at the edge of each format. The tests against real dnf and apt read them too.
var oddities = []struct {
	name, text string
	enabled    int
	flaw       textfile.Flaw
}{
	{"a.repo", "[a]\nbaseurl=file:///a\nenabled=0\nenabled=1\n", 1, ""},
	{"a.repo", "[a]\nbaseurl=file:///a\n[a]\nenabled=0\n", 0, ""},
	{"a.repo", "[a]\nbaseurl=file:///a\n enabled=0\n", 1, ""},
	{"a.repo", " [a] # note\nbaseurl=/a\n", 1, ""},
	{"a.repo", "[a]\nbaseurl=file:///a\nenabled=0 # off\n", 1, ""},
	{"a.repo", "[a]\nbaseurl=file:///a\nEnabled=0\n", 1, ""},
	{"a.repo", "[a]\nbaseurl=file:///a\nenabled = \"False\"\n", 0, ""},
	{"a.repo", "[main]\nx=1\n[a b]\nbaseurl=file:///a\n[c]\nbaseurl=file:///c\n", 1, ""},
	{"a.repo", "[a]\n baseurl=file:///a\n", 1, textfile.FlawSyntax},
	{"a.repo", "[a]\nbaseurl=file:///a\n#\n file:///b\n", 1, textfile.FlawSyntax},
	{"a.repo", "[a]\nbaseurl: file:///a\n", 1, textfile.FlawSyntax},
	{"a.repo", "[a] junk\nbaseurl=file:///a\n", 1, textfile.FlawSyntax},
	{"a.repo", "<html>404</html>\n", 0, textfile.FlawSyntax},
	{"a.repo", "[a]\nname=\xb1\xbe\nbaseurl=file:///a\nenabled=0\n", 0, textfile.FlawEncoding},
	{"a.list", "deb file:/a /\n\tdeb file:/b x main#c\n", 2, ""},
	{"a.list", "deb file:/a\n", 0, textfile.FlawSyntax},
	{"a.list", "deb file:/a x\n", 0, textfile.FlawSyntax},
	{"a.list", "deb file:/a ./ main\n", 0, textfile.FlawSyntax},
	{"a.list", "deb /a ./\n", 0, textfile.FlawSyntax},
	{"a.list", "deb[trusted=yes] file:/a ./\n", 0, textfile.FlawSyntax},
	{"a.list", "deb [trusted=yes file:/a ./\n", 0, textfile.FlawSyntax},
	{"a.sources", "Enabled: no\nTypes: deb\nURIs: file:/a\nSuites: ./\nEnabled: maybe\n", 1, ""},
	{"a.sources", "Types: deb\nURIs: file:/a\nSuites: ./\n \nTypes: deb\nURIs: file:/b\nSuites: ./\n", 1, ""},
	{"a.sources", "Types: deb\nEnabled: false\n\n# only a comment\n", 0, ""},
	{"a.sources", "Enabled: no\n", 0, textfile.FlawSyntax},
	{"a.sources", "Types: deb\nSuites: ./\n", 0, textfile.FlawSyntax},
	{"a.sources", "deb file:/a ./\n", 0, textfile.FlawSyntax},
}

func TestOddities(t *testing.T) {
	for _, c := range oddities {
		if file := readerOf(c.name).Parse(c.name, []byte(c.text)); len(file.Entries) != c.enabled || file.Flaw != c.flaw {
			t.Errorf("%s %q: %d entries and flaw %q, want %d and %q", c.name, c.text, len(file.Entries), file.Flaw, c.enabled, c.flaw)
		}
	}
}

func TestYum3HasItsOwnSyntax(t *testing.T) {
	yum := Reader{Manager: deps.Yum}
	file := yum.Parse("a.repo", []byte("[a]\nBaseURL: file:///a\n#\n file:///b\n"))
	if want := []string{"1 a [file:///a file:///b] online=false"}; file.Flaw != "" || !slices.Equal(dump(file), want) {
		t.Errorf("flaw %q, entries %q", file.Flaw, dump(file))
	}
	if !yum.Parse("a.repo", []byte("\ufeff[a]\n")).Stops() {
		t.Error("a byte order mark must stop yum 3")
	}
}

func TestSourcesInheritFromMain(t *testing.T) {
	const main = "[main]\nskip_if_unavailable=True\ngpgcheck=1\nrepo_gpgcheck=1\nenabled=0\n"
	node := fstest.MapFS{"etc/yum.conf": {Data: []byte(main)}, "etc/dnf/dnf.conf": {Data: []byte(main)}}
	for manager, want := range map[deps.Manager][]string{
		deps.Dnf: {"a true true true", "b false false true"},
		deps.Yum: {"a false true true", "b false false true"},
	} {
		reader := Reader{Manager: manager, Conf: yumconf.Read(optional.KeepFirst(node, new(error)), manager, yumconf.System{})}
		var got []string
		for _, entry := range reader.Parse("a.repo", []byte("[a]\nenabled=1\n[b]\nenabled=1\nskip_if_unavailable=0\ngpgcheck=0\nrepo_gpgcheck=banana\n[c]\n")).Entries {
			got = append(got, fmt.Sprint(entry.ID, " ", entry.Optional, !entry.Unverified, entry.VerifyIndex))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", manager, got, want)
		}
	}
}

func TestWhichFilesAreRead(t *testing.T) {
	for name, want := range map[string]bool{
		"a.list": true, "a_1-2.sources": true, "a.list.save": false, ".a.list": false, "a b.list": false, "本地.list": false,
		"本地 源.repo": true, ".a.repo": false,
	} {
		if got := readerOf(name).Reads(name); got != want {
			t.Errorf("Reads(%q) = %t", name, got)
		}
	}
}

func TestPublicHosts(t *testing.T) {
	for address, want := range map[string]bool{
		"http://cn.archive.ubuntu.com/ubuntu": true, "HTTPS://Mirrors.Aliyun.com.:443/x": true, "mirror+http://mirrors.ubuntu.com/m.txt": true,
		"https://download.copr.fedorainfracloud.org/results/@group/x": true, "https://u:p@cdn.redhat.com/": true,
		"http://notubuntu.com/": false, "http://ubuntu.com.corp/": false, "http://10.0.0.1/archive.ubuntu.com/": false,
		"http://mirrors.cloud.aliyuncs.com/": false, "http://lab.tsinghua.edu.cn/": false, "http://ubuntu.com@nexus/": false,
	} {
		if location, _ := Locate(address); location.Public() != want {
			t.Errorf("%s: public is %t, host %q", address, !want, location.Host)
		}
	}
}

func TestNoSecretIsKept(t *testing.T) {
	for _, address := range []string{
		"https://user:SECRET@host/x", "https://SECRET@host/x", "https://host/SECRET/x", "https://host?token=SECRET", "https://host/$token",
		"https://user:a/SECRET@host/x", "https://user:12/SECRET@host/x", "https://user:a@SECRET/b@host/x", "https://user:SECRET#a@host/x",
		"https://user:a SECRET@host/x", "https://user:SECRET a@host/x", "s3:SECRET",
	} {
		for name, text := range map[string]string{
			"a.repo":    "[a]\npassword=SECRET\nbaseurl=" + address,
			"a.list":    "deb " + address + " stable main",
			"a.sources": "Types: deb\nURIs: " + address + "\nSuites: ./",
		} {
			reader := readerOf(name)
			reader.Vars = map[string]string{"token": "SECRET"}
			stored, err := json.Marshal(reader.Parse(name, []byte(text)))
			rig.Must(t, err)
			if strings.Contains(strings.ToUpper(string(stored)), "SECRET") {
				t.Errorf("%s leaks through %s", address, stored)
			}
		}
	}
}

func FuzzParseAndDisable(f *testing.F) {
	for _, text := range samples {
		for _, data := range rig.Forms(text) {
			f.Add([]byte(data))
		}
	}
	for _, c := range oddities {
		f.Add([]byte(strings.ReplaceAll(c.text, "file:/", "http://debian.org/")))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for name, reader := range map[string]Reader{"a.repo": {Manager: deps.Dnf}, "b.repo": {Manager: deps.Yum}, "a.list": {Manager: deps.Apt}, "a.sources": {Manager: deps.Apt}} {
			before := reader.Parse(name, data)
			if !before.Flaw.Editable() {
				continue
			}
			after := reader.Parse(name, before.DisableOnline(data))
			if before.Flaw != "" {
				continue
			}
			if after.Flaw != "" || slices.ContainsFunc(after.Entries, after.Online) || !slices.Equal(offline(before), offline(after)) {
				t.Errorf("%s went from %+v to %+v", name, before, after)
			}
		}
	})
}

// offline returns the locations that disabling the online ones must leave.
func offline(file File) []Location {
	var kept []Location
	for _, entry := range file.Entries {
		for _, location := range entry.Locations {
			if !file.Online(entry) || file.Manager == deps.Apt && !location.Public() {
				kept = append(kept, location)
			}
		}
	}
	return kept
}

func FuzzNoNameAddsALine(f *testing.F) {
	for _, name := range []string{"repo", "my repo", "仓库", "a\n[evil]\nbaseurl=http://evil/", "a\ndeb http://evil/ x y", "$basearch,#%41\"]\\?", "\xff\r"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		want, _ := Locate("/mnt/x" + name)
		repository := Repository{Dir: want.Path, Verify: true, Keys: []string{want.Path}}
		if !Flat(name) {
			repository.Suite, repository.Components = "x"+name, []string{"x" + name}
		}
		for _, manager := range []deps.Manager{deps.Dnf, deps.Yum, deps.Apt} {
			file := Reader{Manager: manager, Vars: map[string]string{"basearch": "x86_64"}}.Parse(OurFile(manager), Write(manager, []Repository{repository}))
			if file.Flaw != "" || len(file.Entries) != 1 || !slices.Equal(file.Entries[0].Locations, []Location{want}) {
				t.Errorf("%s reads back %+v", manager, file)
			}
		}
	})
}
