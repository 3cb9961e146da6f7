package serve

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/pack"
	"github.com/gapready/gapready/internal/repo/indexkey"
	"github.com/gapready/gapready/osdetect"
)

func TestOnlyIndexesKeysAndListedFilesAreOffered(t *testing.T) {
	dir := t.TempDir()
	vendor, err := indexkey.Load(dir + "/private.asc")
	rig.Must(t, err)
	public, err := vendor.Armored()
	rig.Must(t, err)
	private, err := os.ReadFile(dir + "/private.asc")
	rig.Must(t, err)
	rig.Write(t, dir, map[string]string{
		"debs/Packages": packages("a.deb"), "debs/a.deb": "a", "vendor.asc": string(public),
		".ssh/id_rsa": "secret", "conf/hosts.ini": "secret", "debs/unlisted.deb": "b", "debs/tls.key": "secret", "both.asc": string(public) + string(private),
	})
	address := start(t, dir)
	for _, name := range []string{".ssh/id_rsa", ".ssh/", "conf/hosts.ini", "conf", "debs/unlisted.deb", "debs/tls.key", "private.asc", "both.asc"} {
		if status, _ := ask(t, address, "GET /"+name); status != http.StatusNotFound {
			t.Errorf("%s: got %d", name, status)
		}
	}
	for folder, want := range map[string]string{"/": "debs/ vendor.asc", "/debs": "Packages Release Release.gpg a.deb gapready-key.asc"} {
		if _, body := ask(t, address, "GET "+folder); strings.Join(strings.Fields(body), " ") != want {
			t.Errorf("%s lists %q", folder, body)
		}
	}
}

func TestTheIndexIsSigned(t *testing.T) {
	index := packages("a.deb")
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	fmt.Fprint(writer, index)
	rig.Must(t, writer.Close())
	line := fmt.Sprintf(" %x %d ", sha256.Sum256([]byte(index)), len(index))
	own := "Origin: vendor\nSHA256:\n" + line + "Packages\n"
	clearsigned := "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n" + own + "-----BEGIN PGP SIGNATURE-----\n\nAAAA\n-----END PGP SIGNATURE-----\n"
	for _, c := range []struct {
		name, folder, want string
		files              map[string]string
	}{
		{name: "its own Release", want: strings.TrimSpace(own), files: map[string]string{"Packages": index, "Release": own, "Release.gpg": "old"}},
		{name: "InRelease alone", want: strings.TrimSpace(own), files: map[string]string{"Packages": index, "InRelease": clearsigned}},
		{name: "no Release", want: line + "Packages\n", files: map[string]string{"Packages.gz": compressed.String()}},
		{name: "a suite with no Release", folder: "/dists/noble", want: line + "main/binary-arm64/Packages\n",
			files: map[string]string{"dists/noble/main/binary-arm64/Packages": index}},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			rig.Write(t, dir, c.files)
			address := start(t, dir)
			_, release := ask(t, address, "GET "+c.folder+"/Release")
			_, signature := ask(t, address, "GET "+c.folder+"/Release.gpg")
			_, public := ask(t, address, "GET /"+indexkey.ServedName)
			key, err := indexkey.Parse([]byte(public))
			rig.Must(t, err)
			if !strings.Contains(release, c.want) || !key.Signed([]byte(release), []byte(signature)) || key.Signed([]byte(release+"x"), []byte(signature)) {
				t.Errorf("got\n%s%s", release, signature)
			}
			if status, _ := ask(t, address, "GET "+c.folder+"/InRelease"); status != http.StatusNotFound {
				t.Errorf("InRelease: got %d", status)
			}
		})
	}
}

func TestAChangeWhileServingIsAnError(t *testing.T) {
	sample := func(t *testing.T, path string) {
		rig.Must(t, pack.Sample(path, osdetect.Debian, []pack.SamplePackage{{Name: "socat", Version: "1", Arch: "amd64"}}))
	}
	overwrite := func(t *testing.T, path string) {
		before, err := os.Stat(path)
		rig.Must(t, err)
		rig.Must(t, os.WriteFile(path, make([]byte, before.Size()), 0o644))
		rig.Must(t, os.Chtimes(path, before.ModTime(), before.ModTime()))
	}
	for _, c := range []struct {
		name         string
		make, change func(*testing.T, string)
		status       int
		want         error
	}{
		{"the ISO is overwritten, with its size and time", sample, overwrite, 503, ErrChanged},
		{"the ISO is cut short", sample, func(t *testing.T, path string) { rig.Must(t, os.Truncate(path, 4096)) }, 503, ErrChanged},
		{"the ISO is renamed", sample, func(t *testing.T, path string) { rig.Must(t, os.Rename(path, path+".old")) }, 200, nil},
		{"the folder is indexed again",
			func(t *testing.T, path string) { rig.Write(t, path, map[string]string{"Packages": packages("a.deb")}) },
			func(t *testing.T, path string) {
				rig.Write(t, path, map[string]string{"Packages": packages("a.deb", "b.deb")})
			}, 503, ErrChanged},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			path := t.TempDir() + "/repository"
			c.make(t, path)
			address := startExpecting(t, path, c.want)
			c.change(t, path)
			if status, _ := ask(t, address, "GET /Packages"); status != c.status {
				t.Errorf("got %d, want %d", status, c.status)
			}
		})
	}
}
