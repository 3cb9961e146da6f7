//go:build real

package repo_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/repo"
	"github.com/gapready/gapready/iso"
)

func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("bash", "-euc", script)
	cmd.Dir = dir
	rig.Output(t, cmd)
}

func mustBeWhole(t *testing.T, dir, identity string) {
	t.Helper()
	read, err := repo.Read(t.Context(), os.DirFS(dir), "amd64")
	rig.Must(t, err)
	wrong, err := repo.Verify(t.Context(), os.DirFS(dir), read, nil)
	rig.Must(t, err)
	if got := read.Info.Series + " " + read.Index.Packages()[0].Requires; got != identity || len(wrong)+len(read.Damaged) > 0 || read.Bytes == 0 {
		t.Errorf("got %q, want %q; damaged: %v %v", got, identity, read.Damaged, wrong)
	}
}

func TestRealCreaterepoInEveryFormat(t *testing.T) {
	dir := t.TempDir()
	rig.Write(t, dir, files{"a.spec": "Name: a\nVersion: 1\nRelease: 1.el9\nSummary: -\nLicense: MIT\nRequires: (b >= 1:2 or c)\n%description\n%files\n"})
	shell(t, dir, `rpmbuild -bb -D "_topdir $PWD" a.spec`)
	for _, options := range []string{"", "--general-compress-type xz -s sha512", "--general-compress-type bz2 --simple-md-filenames", "--no-database"} {
		shell(t, dir, "rm -rf RPMS/repodata; createrepo_c "+options+" RPMS")
		mustBeWhole(t, dir, "9 (b >= 1:2 or c)")
	}
}

func TestRealAptArchiveInEveryFormat(t *testing.T) {
	dir := t.TempDir()
	rig.Write(t, dir, files{"a/DEBIAN/control": "Package: a\nVersion: 1\nArchitecture: amd64\nDepends: b | c\nMaintainer: -\nDescription: -\n"})
	shell(t, dir, "chmod -R u=rwX,go=rX,g-s a; mkdir pool; dpkg-deb -b a pool")
	// As in Debian's own archive, Release lists the plain index even where only a compressed one is there.
	for _, compress := range []string{"true", "gzip -k", "xz -k", "bzip2 -k", "zstd -q"} {
		shell(t, dir, `rm -rf dists; index=dists/bookworm/main/binary-amd64/Packages; mkdir -p ${index%/*}
			apt-ftparchive packages pool >$index; `+compress+` $index
			apt-ftparchive release dists/bookworm >release; mv release dists/bookworm/Release
			if ls $index.*; then rm $index; fi`)
		mustBeWhole(t, dir, "12 b | c")
	}
}

func TestRealImagesWithoutRockRidgeNameTheCause(t *testing.T) {
	long := strings.Repeat("long", 20)
	for _, c := range []struct {
		tree          files
		options, want string
	}{
		{yum("a 1-1 x86_64"), "", "cut to 8.3"},
		{apt("a 1 all"), "", "cut to 8.3"},
		{yum(long + " 1-1 x86_64"), "-J", "Joliet cuts long file names"},
	} {
		dir := t.TempDir()
		rig.Write(t, filepath.Join(dir, "repo"), c.tree)
		shell(t, dir, "genisoimage -quiet "+c.options+" -o image.iso repo")
		image, err := iso.Open(filepath.Join(dir, "image.iso"))
		rig.Must(t, err)
		read, err := repo.Read(t.Context(), image, "amd64")
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && !strings.Contains(read.Hint, c.want) {
			t.Errorf("got %v and %+v, want %q", err, read, c.want)
		}
		image.Close()
	}
}
