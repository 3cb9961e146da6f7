//go:build real

package cli_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/osdetect"
)

// withFourCauses has five nodes. node2 and node3 took an update that the ISO lacks, kk was interrupted on node4, and node5 and the registry are down.
func withFourCauses(n *network) {
	in := version3(n)
	var hosts []string
	for i := 1; i <= 5; i++ {
		hosts = append(hosts, fmt.Sprintf("{name: node%d, address: 10.0.0.1%[1]d, user: ops, password: %s}", i, nodePassword))
	}
	in.set(`{name: node1, address: 127.0.0.1, password: "s3cr3t"}`, strings.Join(hosts, "\n  - "))
	in.set("worker: [node1], registry: [node1]", "worker: [node2, node3, node4, node5]")
	in.set("hub.test", `"`+controllerAddress+`:5000"`)
	in.files[in.iso] = in.isoWith(osdetect.Debian, samplePackages(slices.Concat(each("socat conntrack ebtables chrony ipvsadm", "1-1 amd64"),
		[]string{"ipset 7.15-1 amd64 libipset13 (= 7.15-1)", "libipset13 7.15-1 amd64"})...))
	in.packed()
	rig.Must(n, os.Rename(in.bundle, n.data.path("offline")))

	updated := aptSources()
	updated["var/lib/dpkg/status"] = statusFile(append(in.installed, "libipset13 7.15-1build1 amd64"))
	for i, own := range []map[string]string{aptSources(), updated, updated, {"etc/apt/sources.list.kubekey.bak": "", "etc/apt/sources.list.d/": ""}} {
		files := ubuntu("22.04.3")
		files["etc/resolv.conf"] = "nameserver 10.0.0.53\n"
		files["var/lib/dpkg/status"] = statusFile(in.installed)
		maps.Copy(files, own)
		address := fmt.Sprintf("10.0.0.1%d", i+1)
		n.boot(fmt.Sprintf("node%d", i+1), address, n.TempDir(), files)
		n.run(address, provideIptables)
	}
	n.controllerWithoutAnsible(map[string]string{})
}

func TestRealReportOnFiveNodesFitsOneScreen(t *testing.T) {
	const rows, columns = 30, 100
	n := newNetwork(t)
	withFourCauses(n)
	for _, language := range []string{"en", "zh"} {
		result := n.enter("cd /data/offline", fmt.Sprintf(`script -qec 'stty cols %d; NO_COLOR=1 gapready check --lang %s 2>/dev/null' /dev/null`, columns, language))
		lines := strings.Split(strings.TrimSpace(result.Stdout), "\r\n")
		t.Logf("%d rows:\n%s", len(lines), result.Stdout)
		isTooWide := func(line string) bool { return words.Width(line) > columns }
		if result.Exit != 1 || len(lines) > rows || slices.ContainsFunc(lines, isTooWide) {
			t.Errorf("%s: exit code %d and %d rows; want 1, and at most %d rows of %d columns", language, result.Exit, len(lines), rows, columns)
		}
		if !strings.Contains(result.Stdout, "\n 4. ") || strings.Contains(result.Stdout, "\n 5. ") {
			t.Errorf("%s: want four numbered causes", language)
		}
	}
}
