//go:build real

package iso

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
)

// peerImages makes images of one awkward tree with each writer and naming, and returns their folder.
func peerImages(t *testing.T, more map[string]string) string {
	t.Helper()
	dir, files := t.TempDir(), sampleFiles()
	files[strings.Repeat("long-name-", 24)] = "very long"
	files["Mixed.Case.tar.gz"], files["no-extension"] = "1", "2"
	maps.Copy(files, more)
	for i := range 300 {
		files[fmt.Sprintf("Packages/package-with-a-common-start-%d.el7.x86_64.rpm", i)] = strings.Repeat("x", i*7)
	}
	rig.Write(t, dir+"/tree", files)
	rig.Write(t, dir+"/ours", sampleFiles())
	rig.Must(t, Write(dir+"/rockridge-ours.iso", dir+"/ours", "CDROM"))
	script := exec.Command("bash", "-ec", `
		genisoimage -quiet -r -o rockridge-genisoimage.iso tree
		genisoimage -quiet -R -J -joliet-long -D -udf -o rockridge-udf.iso tree
		genisoimage -quiet -r -XA -o rockridge-xa.iso tree
		genisoimage -quiet -J -D -o joliet-genisoimage.iso tree
		genisoimage -quiet -D -o plain-genisoimage.iso tree
		genisoimage -quiet -D -iso-level 4 -o plain-level4.iso tree
		xorriso -as mkisofs -quiet -r -J -o rockridge-xorriso.iso tree
		xorriso -as mkisofs -quiet -r -rr_reloc_dir rr_moved -o rockridge-moved.iso tree
		xorriso -as mkisofs -quiet -r -partition_offset 16 -append_partition 2 0xef tree/a/b/c/d/e/f/g/h/i/j/deep -appended_part_as_gpt -o rockridge-hybrid.iso tree
		xorriso -as mkisofs -quiet --norock -J -joliet-long -o joliet-xorriso.iso tree
		bsdtar -c --format iso9660 --options joliet=long -f rockridge-bsdtar.iso -C ours .`)
	script.Dir, script.Env = dir, append(os.Environ(), "LC_ALL=C.UTF-8")
	rig.Output(t, script)
	return dir
}

func imagesIn(t *testing.T, dir string) []string {
	t.Helper()
	paths, err := filepath.Glob(dir + "/*.iso")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no images in %s: %v", dir, err)
	}
	return paths
}

func agreesWithBsdtar(t *testing.T, path string) {
	t.Helper()
	dir := t.TempDir()
	unpack := exec.Command("bsdtar", "-xf", path, "-C", dir)
	unpack.Env = append(os.Environ(), "LC_ALL=C.UTF-8")
	rig.Output(t, unpack)
	rig.Run(t, "chmod", "-R", "u+rwX", dir)
	want, got := contents(t, os.DirFS(dir)), contents(t, open(t, path))
	// Linux shows the emptied folder that deep ones were moved to, and bsdtar does not.
	delete(got, "rr_moved/")
	delete(want, "rr_moved/")
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s:\n%.3000s", filepath.Base(path), diff)
	}
}

func TestRealBsdtarAgreesOnTheCorpus(t *testing.T) {
	archives, err := filepath.Glob(rig.Corpus(t, "iso", "*.iso.gz"))
	if err != nil || len(archives) == 0 {
		t.Fatalf("no images: %v", err)
	}
	for _, archive := range archives {
		path := filepath.Join(t.TempDir(), strings.TrimSuffix(filepath.Base(archive), ".gz"))
		rig.Must(t, os.WriteFile(path, gunzip(t, archive), 0o644))
		if filepath.Base(path) != "zisofs.iso" {
			agreesWithBsdtar(t, path)
		} else if _, err := Open(path); !errors.Is(err, ErrZisofs) {
			t.Errorf("zisofs: %v", err)
		}
	}
}

// Where bsdtar and Linux differ, we are compared with Linux alone: bsdtar shows plain names in capitals,
// misses Rock Ridge behind XA, keeps a Joliet name's last dot, and loses a slash in very long links.
func TestRealBsdtarAgreesOnEveryWriter(t *testing.T) {
	for _, path := range imagesIn(t, peerImages(t, nil)) {
		if name := filepath.Base(path); !strings.HasPrefix(name, "plain") && name != "rockridge-xa.iso" {
			agreesWithBsdtar(t, path)
		}
	}
}

func TestRealKernelAgreesOnEveryWriter(t *testing.T) {
	dir := peerImages(t, map[string]string{"dot.": "3", "far": "-> " + strings.Repeat("../some/folder/", 12) + strings.Repeat("n", 100)})
	var want []string
	for _, path := range imagesIn(t, dir) {
		image, mount := open(t, path), strings.TrimSuffix(filepath.Base(path), ".iso")
		if naming := strings.ToLower(strings.ReplaceAll(string(image.Naming()), " ", "")); !strings.HasPrefix(mount, naming) {
			t.Errorf("%s has %s names", mount, naming)
		}
		for name, content := range contents(t, image) {
			info, err := image.Lstat(strings.TrimSuffix(name, "/"))
			rig.Must(t, err)
			target, _ := image.ReadLink(name) // empty for what is not a link
			name = mount + "/" + strings.TrimSuffix(name, "/")
			want = append(want, fmt.Sprintf("= %s %o %d %s", name, info.Mode().Perm(), info.ModTime().Unix(), target))
			if info.Mode().IsRegular() {
				want = append(want, fmt.Sprintf("= %x  %s", sha256.Sum256([]byte(content)), name))
			}
		}
	}
	output := rig.Kernel(t, `set +x; mkdir /srv/seen; cd /srv/seen
		for image in `+dir+`/*.iso; do
			name=$(basename "$image" .iso); mkdir "$name"
			mount -t iso9660 -o loop,ro,utf8 "$image" "$name"
			find "$name" -mindepth 1 -printf '= %p %m %Ts %l\n'
			find "$name" -type f -exec sha256sum {} + | sed 's/^/= /'
			umount "$name"
		done`)
	got := slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool { return !strings.HasPrefix(line, "= ") })
	slices.Sort(want)
	slices.Sort(got)
	if diff := cmp.Diff(got, want); diff != "" {
		t.Errorf("-kernel +ours:\n%.6000s", diff)
	}
}

func TestRealFileOverFourGiB(t *testing.T) {
	const size, mark = 4<<30 + 5000, "the end"
	dir := t.TempDir()
	rig.Write(t, dir, map[string]string{"tree/big": ""})
	big, err := os.OpenFile(dir+"/tree/big", os.O_WRONLY, 0)
	rig.Must(t, err)
	defer big.Close()
	_, err = big.WriteAt([]byte(mark), size-int64(len(mark)))
	rig.Must(t, err)
	rig.Run(t, "bash", "-ec", `set -o pipefail; xorriso -as mkisofs -quiet -r -iso-level 3 "$0/tree" | dd of="$0/big.iso" bs=64K iflag=fullblock conv=sparse`, dir)

	file, err := open(t, dir+"/big.iso").Open("big")
	rig.Must(t, err)
	tail, err := io.ReadAll(io.NewSectionReader(file.(io.ReaderAt), size-10_000, 1<<20))
	if err != nil || string(tail) != strings.Repeat("\x00", 10_000-len(mark))+mark {
		t.Errorf("the last %d bytes are wrong: %v", len(tail), err)
	}
}

// BenchmarkRealOpen opens an image the shape of Debian's pool and looks up every file.
func BenchmarkRealOpen(b *testing.B) {
	dir, files := b.TempDir(), map[string]string{}
	for i := range 63_000 {
		files[fmt.Sprintf("pool/main/%d/source-%d/package-%d_1.2.3-4_amd64.deb", i%35_000%56, i%35_000, i)] = ""
	}
	rig.Write(b, dir+"/tree", files)
	rig.Run(b, "genisoimage", "-quiet", "-r", "-o", dir+"/pool.iso", dir+"/tree")
	names := slices.Sorted(maps.Keys(files)) // as an index lists them
	b.ReportAllocs()
	for b.Loop() {
		image, err := Open(dir + "/pool.iso")
		rig.Must(b, err)
		for _, name := range names {
			if _, err := image.Stat(name); err != nil {
				b.Fatal(err)
			}
		}
		image.Close()
	}
}
