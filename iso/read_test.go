package iso

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
)

func imageBytes(t testing.TB, files map[string]string) []byte {
	t.Helper()
	path, _ := written(t, files)
	data, err := os.ReadFile(path)
	rig.Must(t, err)
	return data
}

func loadBytes(data []byte) (*Image, error) { return load(bytes.NewReader(data), int64(len(data))) }

// recordOf returns the image from an entry's record on, for a test to damage.
func recordOf(t testing.TB, data []byte, name string) []byte {
	t.Helper()
	image, err := loadBytes(data)
	rig.Must(t, err)
	n, err := image.resolve(name, false)
	rig.Must(t, err)
	return data[n.recordAt:]
}

func gunzip(t testing.TB, path string) []byte {
	t.Helper()
	file, err := os.Open(path)
	rig.Must(t, err)
	defer file.Close()
	stream, err := gzip.NewReader(file)
	rig.Must(t, err)
	data, err := io.ReadAll(stream)
	rig.Must(t, err)
	return data
}

// fixture returns an image that testdata/make-images made.
func fixture(t testing.TB, name string) []byte {
	return gunzip(t, filepath.Join("testdata", name+".iso.gz"))
}

func TestNamings(t *testing.T) {
	long := "long-" + strings.Repeat("n", 200) + ".rpm"
	for name, want := range map[string]struct {
		naming Naming
		files  map[string]string
	}{
		"rockridge": {RockRidge, map[string]string{
			".treeinfo": "info\n", "a_1:2.deb": "deb\n", "中文.txt": "text\n", long: "long\n", "link": "-> 1/../" + long, "1/2/3/4/5/6/7/8/9/deep": "deep\n",
		}},
		"joliet": {Joliet, map[string]string{
			".treeinfo": "info\n", "a_1_2.deb": "deb\n", "中文.txt": "text\n", long[:64]: "long\n", "1/2/3/4/5/6/7/8/9/deep": "deep\n",
		}},
		"plain": {Plain, map[string]string{
			"_treeinf": "info\n", "a_1_2.deb": "deb\n", "______.txt": "text\n", "long_nnn.rpm": "long\n", "1/2/3/4/5/6/7/8/9/deep": "deep\n",
		}},
	} {
		image, err := loadBytes(fixture(t, name))
		rig.Must(t, err)
		got := contents(t, image)
		maps.DeleteFunc(got, func(name, _ string) bool { return strings.HasSuffix(name, "/") })
		if diff := cmp.Diff(want.files, got); diff != "" || image.Naming() != want.naming || image.Label() != "My label" {
			t.Errorf("%s: %s, %q\n%s", name, image.Naming(), image.Label(), diff)
		}
	}
}

func TestOpenNamesTheCause(t *testing.T) {
	good := imageBytes(t, map[string]string{"dir/file": "content"})
	udf := make([]byte, 20*sectorSize)
	for i, id := range []string{"BEA01", "NSR02", "TEA01"} {
		copy(udf[descriptorStart+i*sectorSize+1:], id)
	}
	for _, test := range []struct {
		content string
		cause   error
		want    string
	}{
		{"", ErrNotISO, "the file is empty"},
		{"\n<!DOCTYPE HTML><title>404</title>", ErrNotISO, "a saved HTML page"},
		{"centos-7.7-amd64.iso", ErrNotISO, "text (20 bytes)"},
		{"\x1f\x8b\x08", ErrNotISO, "a gzip archive"},
		{strings.Repeat("\x00", 1<<20), ErrNotISO, "nothing but zeros"},
		{strings.Repeat("\x01\xfe", 1<<20), ErrNotISO, "no ISO 9660 header"},
		{string(good[:1000]), ErrTruncated, "before its header"},
		{string(good[:descriptorStart+100]), ErrTruncated, "before its header"},
		{string(good[:len(good)-1]), ErrTruncated, fmt.Sprintf("it has %d of its %d bytes", len(good)-1, len(good))},
		{string(udf), ErrUDF, "UDF only"},
		{string(fixture(t, "udf-notice")), ErrUDF, "UDF only"},
		{string(fixture(t, "zisofs")), ErrZisofs, "/big is one"},
	} {
		dir := t.TempDir()
		rig.Write(t, dir, map[string]string{"x.iso": test.content})
		if _, err := Open(filepath.Join(dir, "x.iso")); !errors.Is(err, test.cause) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("want %q, got %v", test.want, err)
		}
	}
	dir := t.TempDir()
	rig.Must(t, syscall.Mkfifo(dir+"/pipe", 0o644))
	for path, want := range map[string]string{dir: "not an ISO: it is a folder", dir + "/pipe": "not a regular file", dir + "/gone": "no such file or directory"} {
		if _, err := Open(path); err == nil || err.Error() != want {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestDamageIsDiagnosed(t *testing.T) {
	good := imageBytes(t, map[string]string{"dir/sub/xy": "content", "dir/zz": "last"})
	rename := func(name string) func([]byte) {
		return func(data []byte) { copy(data[bytes.Index(data, []byte("\x00xy"))+1:], name) }
	}
	blockOf := func(name string) int64 { return number(recordOf(t, good, name)[extentAt:]) }
	for _, test := range []struct {
		damage func(data []byte)
		cause  error
		want   string
	}{
		{rename(".."), ErrCorrupt, `".." in /dir/sub cannot be the name`},
		{rename("/x"), ErrCorrupt, "cannot be the name"},
		{rename("x\x00"), ErrCorrupt, "cannot be the name"},
		{func(d []byte) { putNumber(recordOf(t, d, "dir/sub/xy")[sizeAt:], 1<<30) }, ErrTruncated, "/dir/sub/xy ends at byte"},
		{func(d []byte) { putNumber(recordOf(t, d, "dir/sub")[extentAt:], 1<<20) }, ErrTruncated, "the list of files in /dir/sub ends"},
		{func(d []byte) { putNumber(recordOf(t, d, "dir/sub")[extentAt:], blockOf("dir")) }, ErrCorrupt, "/dir/sub is also somewhere else"},
		{func(d []byte) { clear(d[blockOf("dir/sub")*sectorSize:][:sectorSize]) }, ErrCorrupt, "not where it should be, in /dir/sub"},
		{func(d []byte) { recordOf(t, d, "dir/sub")[0] = 20 }, ErrCorrupt, "folder /dir has a broken entry"},
		{func(d []byte) { recordOf(t, d, "dir/zz")[25] |= flagContinued }, ErrCorrupt, "the last part of a file in /dir is missing"},
		{func(d []byte) { recordOf(t, d, "dir/zz")[26] = 1 }, ErrCorrupt, "interleaved"},
		{func(d []byte) { d[descriptorStart+129] = 0 }, ErrCorrupt, "block size is 0"},
	} {
		data := bytes.Clone(good)
		test.damage(data)
		if _, err := loadBytes(data); !errors.Is(err, test.cause) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("want %q, got %v", test.want, err)
		}
	}
	if _, err := loadBytes(append(good, "a hybrid's backup partition table"...)); err != nil {
		t.Errorf("an image longer than it declares: %v", err)
	}
}

func TestImageThatShrinksGivesAnErrorNotAShortFile(t *testing.T) {
	path, _ := written(t, map[string]string{"file": strings.Repeat("x", 1<<20)})
	image := open(t, path)
	rig.Must(t, os.Truncate(path, 1<<19))
	if _, err := fs.ReadFile(image, "file"); !errors.Is(err, ErrTruncated) {
		t.Errorf("got %v", err)
	}
}

func TestFileInSeveralParts(t *testing.T) {
	first := strings.Repeat("1", sectorSize)
	data := imageBytes(t, map[string]string{"a": first, "a-gap/x": "unrelated", "b": "second"})
	// Make "a" the first part of the file that follows it, and leave the folder out.
	a, gap := recordOf(t, data, "a"), recordOf(t, data, "a-gap")
	a[25] |= flagContinued
	gap[25] |= flagAssociated
	image, err := loadBytes(data)
	rig.Must(t, err)
	file, err := image.Open("b")
	rig.Must(t, err)
	rig.Must(t, iotest.TestReader(file, []byte(first+"second")))
}

func TestLinksStayInTheImage(t *testing.T) {
	path, _ := written(t, map[string]string{
		"pool/main/file": "x", "short": "-> pool/main", "pool/main/up": "-> ../../short/./file", "\xd7\xa2": "GBK name",
		"absolute": "-> /pool/main/file", "out": "-> ../pool/main/file", "loop": "-> loop",
	})
	image := open(t, path)
	for name, want := range map[string]error{
		"short/file": nil, "short/up": nil, "\xd7\xa2": nil, "absolute": fs.ErrNotExist, "out": fs.ErrNotExist,
		"short/file/below": fs.ErrNotExist, "loop": syscall.ELOOP, "short/../loop": fs.ErrInvalid, "/short": fs.ErrInvalid,
	} {
		if _, err := fs.ReadFile(image, name); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", name, err, want)
		}
	}
}

func TestConcurrentReads(t *testing.T) {
	path, _ := written(t, sampleFiles())
	image := open(t, path)
	want := contents(t, image)
	var readers sync.WaitGroup
	for range 8 {
		readers.Go(func() {
			if diff := cmp.Diff(want, contents(t, image)); diff != "" {
				t.Error(diff)
			}
		})
	}
	readers.Wait()
}

// plainImage has these folders, one after another from sector 18.
func plainImage(folders ...[]byte) []byte {
	data := slices.Concat(append([][]byte{make([]byte, 18*sectorSize)}, folders...)...)
	copy(data[descriptorStart:], "\x01CD001")
	data[descriptorStart+129] = sectorSize >> 8
	copy(data[descriptorStart+156:], plainRecord("\x00", 18, int64(len(folders[0])), flagFolder))
	return data
}

func plainRecord(name string, block, size int64, flags byte) []byte {
	r := append(make([]byte, nameAt), name...)
	r[0], r[25], r[nameAt-1] = byte(len(r)), flags, byte(len(name))
	putNumber(r[extentAt:], block)
	putNumber(r[sizeAt:], size)
	return r
}

func sectorOf(records ...[]byte) []byte {
	sector := make([]byte, sectorSize)
	copy(sector, slices.Concat(append([][]byte{plainRecord("\x00", 0, 0, flagFolder)}, records...)...))
	return sector
}

func TestLimits(t *testing.T) {
	const perSector = 59
	crowd := bytes.Repeat(sectorOf(bytes.Repeat(plainRecord("f", 0, 0, 0), perSector)), maxEntries/perSector+1)
	var deep, overlapping [][]byte
	for i := range int64(maxDepth + 2) {
		deep = append(deep, sectorOf(plainRecord("d", 19+i, sectorSize, flagFolder)))
	}
	var subfolders [][]byte
	for i := range int64(50) {
		subfolders, overlapping = append(subfolders, plainRecord("d", 19+i, (50-i)*sectorSize, flagFolder)), append(overlapping, sectorOf())
	}
	for want, data := range map[string][]byte{
		"the ISO is too large: it has more than 1000000 entries":  plainImage(crowd),
		"the ISO is too large: its folders are more than 64 deep": plainImage(deep...),
		"the ISO is damaged: its folders overlap":                 plainImage(append([][]byte{sectorOf(subfolders...)}, overlapping...)...),
	} {
		if _, err := loadBytes(data); err == nil || err.Error() != want {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

// checkSound fails unless an image is refused for a stated cause, or every entry has a safe name and reads in full.
func checkSound(t *testing.T, data []byte) {
	image, err := loadBytes(data)
	if err != nil {
		if !slices.ContainsFunc([]error{ErrNotISO, ErrTruncated, ErrUDF, ErrZisofs, ErrCorrupt, ErrTooLarge}, func(cause error) bool { return errors.Is(err, cause) }) {
			t.Fatalf("no stated cause: %v", err)
		}
		return
	}
	rig.Must(t, fs.WalkDir(image, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !filepath.IsLocal(name) || strings.ContainsAny(entry.Name(), "/\x00") {
			t.Fatalf("%q: %v", name, err)
		}
		content, err := fs.ReadFile(image, name)
		if info, _ := entry.Info(); entry.Type().IsRegular() && (err != nil || int64(len(content)) != info.Size()) {
			t.Fatalf("%q: %d bytes, %v", name, len(content), err)
		}
		return nil
	}))
}

var fixtureNames = []string{"rockridge", "joliet", "plain", "zisofs", "udf-notice"}

func TestAFewChangedBytesNeverCrash(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range fixtureNames[:3] {
		data := fixture(t, name)
		var used []int
		for at, b := range data {
			if b != 0 && b != ' ' {
				used = append(used, at)
			}
		}
		for range 600 {
			changed := bytes.Clone(data)
			for range 1 + random.IntN(4) {
				changed[min(used[random.IntN(len(used))]+random.IntN(3), len(data)-1)] = byte(random.Uint32())
			}
			checkSound(t, changed)
		}
	}
}

// FuzzOpen writes over parts of a sound image, since most bytes of an image are padding.
func FuzzOpen(f *testing.F) {
	var images [][]byte
	for i, name := range fixtureNames {
		images = append(images, fixture(f, name))
		f.Add(uint8(i), uint8(7), uint16(70), []byte("CE\x1c\x01"), uint8(0), uint16(158), []byte{})
	}
	f.Fuzz(func(t *testing.T, which, sector uint8, at uint16, patch []byte, sector2 uint8, at2 uint16, patch2 []byte) {
		data := bytes.Clone(images[int(which)%len(images)])
		copy(data[(descriptorStart+int(sector)*sectorSize+int(at)%sectorSize)%len(data):], patch)
		copy(data[(descriptorStart+int(sector2)*sectorSize+int(at2)%sectorSize)%len(data):], patch2)
		checkSound(t, data)
	})
}
