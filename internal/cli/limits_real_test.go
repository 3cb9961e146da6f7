//go:build real

package cli_test

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

// bomb is a gzip stream of the head and 4 GiB of the filler.
func bomb(t *testing.T, head, filler string) string {
	member := func(text string) string {
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, err := io.WriteString(writer, text)
		rig.Must(t, err)
		rig.Must(t, writer.Close())
		return packed.String()
	}
	return member(head) + strings.Repeat(member(strings.Repeat(filler, 1<<20/len(filler))), 4<<10)
}

// The cap on time is of the processor, so that a busy machine does not fail the test.
func TestRealInputPastALimitIsRefusedUnderACapOnMemoryAndTime(t *testing.T) {
	const stanza = "Package: a\nVersion: 1\nArchitecture: amd64\nFilename: a.deb\nSize: 1\n"
	dir := t.TempDir()
	for name, filler := range map[string]string{"yum": "a", "nested": "<a>"} {
		primary := bomb(t, `<metadata packages="1">`, filler)
		rig.Write(t, dir+"/"+name, map[string]string{
			"repodata/primary.xml.gz": primary,
			"repodata/repomd.xml": fmt.Sprintf(`<repomd><data type="primary"><checksum type="sha256">%x</checksum>`+
				`<location href="repodata/primary.xml.gz"/></data></repomd>`, sha256.Sum256([]byte(primary))),
		})
	}
	rig.Write(t, dir, map[string]string{
		"line/Packages.gz":  bomb(t, stanza+"Description: ", "a"),
		"many/Packages.gz":  bomb(t, "", stanza+"\n"),
		"large/Packages.gz": bomb(t, "", stanza+"Description: "+strings.Repeat("a", 1<<19)+"\n\n"),
		"values.json":       `{"schema":1,"system":{"mounts":{"boot":[` + strings.Repeat("{},", 20_000_000) + `{}]}}}`,
	})
	rig.Write(t, dir+"/ubuntu", ubuntu("22.04.3"))
	rig.Write(t, dir+"/centos", centOS("7.8"))
	for line, want := range map[string]string{
		"check line --root ubuntu --arch amd64":         "8 MiB",
		"check many --root ubuntu --arch amd64":         "1000000 packages",
		"check large --root ubuntu --arch amd64":        "1 GiB",
		"check yum --root centos --arch amd64":          "4 MiB",
		"check nested --root centos --arch amd64":       "2000000 tags",
		"check --node-only --facts values.json":         "1000000 values",
		"check --node-only --facts /dev/zero":           "128 MiB",
		"check --node-only --profile /dev/zero":         "8 MiB",
		"cluster --helm-release a --manifest /dev/zero": "64 MiB",
	} {
		cmd := exec.Command("prlimit", append([]string{"--data=1073741824", "--cpu=20", "timeout", "300", rig.Binary(t)}, strings.Fields(line)...)...)
		cmd.Dir = dir
		got := rig.Try(t, cmd)
		if output := got.Stdout + got.Stderr; got.Exit < 1 || got.Exit > 3 || !strings.Contains(output, want) {
			t.Errorf("%s: exit code %d, and no refusal that names %s:\n%.2000s", line, got.Exit, want, output)
		}
		if strings.Contains(line, "--root") && got.Exit != 3 {
			t.Errorf("%s: exit code %d, though an index past the limit may be sound:\n%s", line, got.Exit, got.Stdout)
		}
	}
}
