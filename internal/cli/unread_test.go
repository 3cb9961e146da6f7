package cli_test

import (
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/osdetect"
)

func TestASpoiltFactsFileIsNeverLeftOut(t *testing.T) {
	const good = "GOOD"
	for name, c := range map[string]struct {
		files map[string]string
		named string
	}{
		"empty, in a folder below": {map[string]string{"node2/facts.json": ""}, "node2/facts.json"},
		"after a banner":           {map[string]string{"node2.txt": "Authorized users only\n" + good}, "node2.txt"},
		"a banner, below":          {map[string]string{"node2/out": "Last login: today\n" + good}, "node2/out"},
		"only an error":            {map[string]string{"node1.txt": good, "node2.txt": "ssh: connection refused\n"}, "node2.txt"},
		"only an error, below":     {map[string]string{"node1/facts": good, "node2/facts": "gapready: command not found\n"}, "node2/facts"},
		"cut short, below":         {map[string]string{"node2/facts": "{\n  \"sch"}, "node2/facts"},
		"without a name":           {map[string]string{".json": ""}, "/.json"},
		"in a linked folder":       {map[string]string{"../more/node2.json": "", "more": "-> ../more"}, "more/node2.json"},
		"a dangling link":          {map[string]string{"workers/node2": "-> gone"}, "workers/node2"},
	} {
		t.Run(name, func(t *testing.T) {
			w := centOS78World(t)
			w.el7Image(iso78)
			data, err := os.ReadFile(filepath.Join(w.facts, "master3.json"))
			rig.Must(t, err)
			for file, text := range c.files {
				other := strings.Replace(string(data), "master3", "other", 1)
				rig.Write(t, w.facts, map[string]string{file: strings.Replace(text, good, other, 1)})
			}
			w.check(2).says(c.named)
		})
	}
}

func TestAPipeInAFactsFolderIsRefusedOrRead(t *testing.T) {
	w := centOS78World(t)
	w.el7Image(iso78)
	pipe := filepath.Join(w.facts, "node2")
	rig.Must(t, syscall.Mkfifo(pipe, 0o600))
	go func() { _ = os.WriteFile(pipe, nil, 0o600) }()
	w.check(2).says("node2")
}

func TestWhatIsTakenForNoNodeIsNamed(t *testing.T) {
	w := centOS78World(t)
	w.el7Image(iso78)
	rig.Write(t, w.facts, map[string]string{"node2/": "", "notes.md": "ask the network team", "README": "facts", ".git/HEAD": "", "loop": "-> ."})
	w.check(3).has(report.NodeReachable, report.Unknown, "facts/node2").has(report.NodeReachable, report.Warn, "notes.md")
}

func TestNoFileOfSumsIsPassedOver(t *testing.T) {
	wrong := strings.Repeat("0", 64)
	for name, c := range map[string]struct {
		files  map[string]string
		status report.Status
	}{
		"OpenSSL 3":          {map[string]string{"isos/SHA256SUMS": "SHA2-256(dvd.iso)= " + wrong}, report.Fail},
		"OpenSSL 3, right":   {map[string]string{"isos/SHA256SUMS": "SHA2-256(dvd.iso)= <sha256>"}, report.Pass},
		"unreadable":         {map[string]string{"isos/SHA256SUMS": "-> gone"}, report.Unknown},
		"not understood":     {map[string]string{"isos/SHA256SUMS": wrong[1:] + "  dvd.iso"}, report.Unknown},
		"the second file":    {map[string]string{"isos/SHA256SUMS": "<sha256>  dvd.iso", "isos/dvd.iso.sha256": wrong}, report.Fail},
		"the top of it":      {map[string]string{"sha256sum.txt": wrong + "  ./isos/dvd.iso"}, report.Fail},
		"named for a link":   {map[string]string{"link.iso": "-> isos/dvd.iso", "link.iso.sha256": wrong}, report.Fail},
		"two folders":        {map[string]string{"isos/SHA256SUMS": "<sha256>  x86_64/dvd.iso\n" + wrong + "  aarch64/dvd.iso"}, report.Pass},
		"MD5":                {map[string]string{"isos/dvd.iso.md5": wrong[:32] + "  dvd.iso"}, report.Fail},
		"MD5, right":         {map[string]string{"isos/md5sum.txt": "<md5>  dvd.iso"}, report.Pass},
		"SHA-512, right":     {map[string]string{"isos/SHA512SUMS": "SHA512 (dvd.iso) = <sha512>"}, report.Pass},
		"certutil":           {map[string]string{"isos/dvd.iso.sha256": "SHA256 hash of dvd.iso:\r\n" + wrong + "\r\nCertUtil: done\r\n"}, report.Fail},
		"empty":              {map[string]string{"isos/SHA256SUMS": ""}, report.Unknown},
		"a script":           {map[string]string{"isos/check_md5.sh": "md5sum dvd.iso"}, report.Pass},
		"another file's own": {map[string]string{"isos/kk": "", "isos/kk.sha256": "-> gone"}, report.Pass},
	} {
		t.Run(name, func(t *testing.T) {
			w := rocky93World(t)
			w.image("isos/dvd.iso", osdetect.RPM, "socat 1-1.el9 x86_64")
			data, err := os.ReadFile(w.path("isos/dvd.iso"))
			rig.Must(t, err)
			sums := strings.NewReplacer(
				"<sha256>", fmt.Sprintf("%x", sha256.Sum256(data)), "<sha512>", fmt.Sprintf("%x", sha512.Sum512(data)), "<md5>", fmt.Sprintf("%x", md5.Sum(data)))
			for file, text := range c.files {
				w.write(map[string]string{file: sums.Replace(text)})
			}
			exits := map[report.Status]int{report.Pass: 0, report.Fail: 1, report.Unknown: 3}
			o := w.check(exits[c.status], "--deep").has(report.ImageIntegrity, c.status, "")
			if strings.HasSuffix(name, "right") {
				o.has(report.ImageIntegrity, report.Pass, filepath.Base(slices.Collect(maps.Keys(c.files))[0]))
			}
		})
	}
}

// Past a few ISOs, the indexes of those that lose are let go. That must not change which one wins.
func TestTheBestOfManyISOsWins(t *testing.T) {
	name := func(minor int) string { return fmt.Sprintf("Repos/centos-7.%d-amd64.iso", minor) }
	for _, good := range [][]int{{}, {1}, {7}, {14}, {2, 9, 12}, {3, 6}} {
		t.Run(fmt.Sprint(good), func(t *testing.T) {
			w := centOS78World(t)
			for _, minor := range []int{1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14} {
				if slices.Contains(good, minor) {
					w.el7Image(name(minor))
				} else {
					w.blockedImage(name(minor))
				}
			}
			// The nearest release that is not older than 7.8, or else the nearest older.
			want := 9
			if len(good) > 0 && !slices.Contains(good, 9) {
				want = slices.Max(good)
			}
			w.check(1, "--deep").chose(iso78, name(want))
			if len(good) > 0 {
				w.fix(0).chose(iso78, name(want))
				w.fix(0, "--iso", w.path(name(good[0]))).chose(iso78, name(good[0]))
				w.check(0).chose(iso78, name(good[0]))
			}
		})
	}
}
