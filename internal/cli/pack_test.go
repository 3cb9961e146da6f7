package cli_test

import (
	"bytes"
	"fmt"
	"regexp"
	"testing"

	"github.com/gapready/gapready/internal/cli"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/pack"
	"github.com/gapready/gapready/osdetect"
)

func TestPackCommand(t *testing.T) {
	_, rpm, err := pack.SampleFile(osdetect.RPM, pack.SamplePackage{Name: "socat", Version: "1-1", Arch: "x86_64"})
	rig.Must(t, err)
	files := map[string]string{"in/socat.rpm": string(rpm), "in/\x1b[2Jnotes": "text", "bad/a\nb.rpm": ""}
	for i := range 21 {
		files[fmt.Sprintf("bad/z%d.rpm", i)] = ""
	}
	t.Chdir(t.TempDir())
	rig.Write(t, ".", files)
	for _, run := range []struct {
		args []string
		exit int
		want string
	}{
		{[]string{"in"}, 2, `needs -o NEW.iso`},
		{[]string{"-o", "new.iso"}, 2, `at least one source`},
		{[]string{"-o", "-", "in"}, 2, `-o needs a file`},
		{[]string{"-o", "new.iso", "bad"}, 2, `^gapready: nothing was packed:\n  cannot use bad/a\\x0ab.rpm: it is empty\n(.*\n){19}  and 2 more problems\n$`},
		{[]string{"-o", "new.iso", "in"}, 0, `^Skipped 1 other file: in/\\x1b\[2Jnotes.\nWrote new.iso: 1 RPM package, \d+ KiB.\nIts SHA-256 is in new.iso.sha256sum.txt.\n$`},
		{[]string{"-o", "new.iso", "in"}, 4, `^gapready: cannot write new.iso: file already exists\n$`},
	} {
		var output bytes.Buffer
		exit := cli.Run(t.Context(), append([]string{"gapready", "pack"}, run.args...), nil, &output, &output)
		if exit != run.exit || !regexp.MustCompile(run.want).Match(output.Bytes()) {
			t.Errorf("pack %q: exit code %d\n%s", run.args, exit, &output)
		}
	}
}
