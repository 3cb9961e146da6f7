//go:build real

package main

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/dev/rig"
)

const (
	// One import of client-go's typed clients would pass maxBinarySize.
	maxBinarySize = 30_000_000
	// demoEnd is in the last line of the demo.
	demoEnd = "./install.sh"
)

func sh(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	cmd := exec.Command("bash", append([]string{"-euo", "pipefail", "-c", script, "bash"}, args...)...)
	cmd.Dir = dir
	return rig.Output(t, cmd)
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestRealDist(t *testing.T) {
	work := t.TempDir()
	// The checkout as it stands, committed or not, becomes a repository to clone.
	sh(t, rig.Source(), `mkdir "$1/origin"
		git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -x -C "$1/origin"
		cd "$1/origin"; git init -q; git add -A; git -c user.name=test -c user.email=test@localhost commit -qm test`, work)
	sh(t, work, `git clone -q origin first; make -C first dist install PREFIX="$PWD/made prefix"
		umask 077; export TZ=Asia/Shanghai; git clone -q origin 'second clone'; make -C 'second clone' dist
		mv first/dist dist; mv 'second clone/dist' again; rm -rf first 'second clone'
		mkdir unpacked empty; tar -xf dist/*-linux-`+runtime.GOARCH+`.tar.gz -C unpacked --strip-components 1`)
	commit := strings.TrimSpace(sh(t, work, `git -C origin rev-parse --short=12 HEAD`))
	empty, prefix := filepath.Join(work, "empty"), filepath.Join(work, "unpacked")

	t.Run("reproducible", func(t *testing.T) {
		sums := sh(t, work, `cd dist; sha256sum --check --quiet SHA256SUMS; cat SHA256SUMS`)
		if diff := cmp.Diff(sums, sh(t, work, `cat again/SHA256SUMS`)); diff != "" || strings.Count(sums, "\n") != 8 {
			t.Errorf("two builds of 8 files: %s\n%s", sums, diff)
		}
	})
	t.Run("static and small", func(t *testing.T) {
		wantStatic(t, work+"/dist/gapready-linux-amd64", elf.EM_X86_64)
		wantStatic(t, work+"/dist/gapready-linux-arm64", elf.EM_AARCH64)
	})
	for name, program := range map[string]string{
		"tarball": "../unpacked/bin/gapready", "make install": "'../made prefix/bin/gapready'",
		"arm64": `"$emulator" ../dist/gapready-linux-arm64`,
	} {
		t.Run(name, func(t *testing.T) {
			script := fmt.Sprintf(`emulator=$(command -v qemu-aarch64-static); PATH=; %s --version; %[1]s demo`, program)
			wantIn(t, sh(t, empty, script), "(commit "+commit+")", demoEnd)
		})
	}
	t.Run("packages", func(t *testing.T) { installPackages(t, work+"/dist") })
	t.Run("man", func(t *testing.T) { readManPage(t, prefix) })
	t.Run("bash", func(t *testing.T) {
		complete(t, "bash --norc -i", "source "+words.Quote(prefix+"/share/bash-completion/completions/gapready"))
	})
	t.Run("zsh", func(t *testing.T) {
		complete(t, "zsh -f -i", "fpath+=("+words.Quote(prefix+"/share/zsh/site-functions")+"); autoload compinit; compinit -u -D")
	})
}

func wantStatic(t *testing.T, path string, machine elf.Machine) {
	binary, err := elf.Open(path)
	rig.Must(t, err)
	defer binary.Close()
	info, err := os.Stat(path)
	rig.Must(t, err)
	dynamic := slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP || p.Type == elf.PT_DYNAMIC })
	if dynamic || binary.Machine != machine || info.Size() > maxBinarySize {
		t.Errorf("%s is for %v, has %d bytes, dynamic: %t", path, binary.Machine, info.Size(), dynamic)
	}
}

func installPackages(t *testing.T, dist string) {
	output := rig.Kernel(t, "cd "+words.Quote(dist)+`
		dpkg --no-triggers --path-include='*' -i *_amd64.deb
		(cd / && /usr/bin/gapready demo)
		man -w gapready
		bash -c '. /usr/share/bash-completion/bash_completion; _completion_loader gapready; complete -p gapready'
		zsh -fc 'print -l $^fpath/_gapready(N)'
		dpkg --no-triggers --purge gapready
		test ! -e /usr/bin/gapready
		rpm --dbpath /run/rpm -i *.x86_64.rpm
		rpm --dbpath /run/rpm -V gapready
		cmp /usr/bin/gapready gapready-linux-amd64
		rpm --dbpath /run/rpm -e gapready
		test ! -e /usr/share/doc/gapready
		echo "$(rpm -qp --qf '%{ARCH} %{PAYLOADCOMPRESSOR}' *.aarch64.rpm) $(dpkg-deb -f *_arm64.deb Architecture)"
		dpkg-deb --fsys-tarfile *_arm64.deb | tar -xO ./usr/bin/gapready | cmp - gapready-linux-arm64
	`)
	wantIn(t, output, demoEnd, "/usr/share/man/man1/gapready.1.gz", "complete -F _gapready gapready", "vendor-completions/_gapready", "aarch64 gzip arm64")
}

// readManPage looks for every flag and example of every command's --help.
func readManPage(t *testing.T, prefix string) {
	man := exec.Command("man", "--warnings=w", "-M", prefix+"/share/man", "gapready")
	man.Env = append(os.Environ(), "MANWIDTH=200", "LC_ALL=C.UTF-8")
	page := rig.Try(t, man)
	if page.Exit != 0 || page.Stderr != "" {
		t.Fatalf("man: %+v", page)
	}
	binary := prefix + "/bin/gapready"
	commands := regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`).FindAllStringSubmatch(rig.Run(t, binary, "--help"), -1)
	if len(commands) < 7 {
		t.Fatalf("commands: %v", commands)
	}
	for _, command := range commands {
		help := rig.Run(t, binary, command[1], "--help")
		wantIn(t, page.Stdout, regexp.MustCompile(`--[a-z-]+|gapready `+command[1]+`.*`).FindAllString(strings.ReplaceAll(help, "`", "\n"), -1)...)
	}
}

// complete presses Tab in a real shell on a terminal, where gapready is a function that notes its arguments.
func complete(t *testing.T, shell, setup string) {
	dir := t.TempDir()
	rig.Write(t, dir, map[string]string{"my bundle/": "", "my file": "", "own.yaml": "", "x.iso": ""})
	keys := setup + "\n" + `gapready() { printf '%s|' "${@%/}" >>got; echo >>got; }` + "\n"
	var want string
	for _, line := range [][2]string{
		{"un\t", "undo|"},
		{"--ver\t", "--version|"},
		{"help fi\t", "help|fix|"},
		{"fix --disa\t", "fix|--disable-online|"},
		{"check --disa\t", "check|--disa|"},
		{"check my\t", "check|my bundle|"},
		{"check --deep my\t", "check|--deep|my bundle|"},
		{"check --root my\t", "check|--root|my bundle|"},
		{"check --format j\t", "check|--format|json|"},
		{"check --format=y\t", "check|--format=yaml|"},
		{"check --profile kubesph\t", "check|--profile|kubesphere-2|"},
		{"check --profile ow\t", "check|--profile|own.yaml|"},
		{"check --ignore image.n\t", "check|--ignore|image.name|"},
		{"check --package x\t", "check|--package|x|"},
		{"check -i ow\t", "check|-i|own.yaml|"},
		{"pack -o new.iso own.yaml x\t", "pack|-o|new.iso|own.yaml|x.iso|"},
		{"undo --leave a --leave x\t", "undo|--leave|a|--leave|x.iso|"},
	} {
		keys, want = keys+"gapready "+line[0]+"\n", want+line[1]+"\n"
	}
	terminal := exec.Command("timeout", "120", "script", "-qec", shell, os.DevNull)
	terminal.Dir, terminal.Stdin, terminal.Env = dir, strings.NewReader(keys+"exit\n"), append(os.Environ(), "TERM=xterm", "HOME="+dir)
	screen := rig.Output(t, terminal)
	if diff := cmp.Diff(want, sh(t, dir, "cat got")); diff != "" {
		t.Errorf("%s\nThe screen:\n%s", diff, screen)
	}
}
