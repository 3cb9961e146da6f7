//go:build real

package fleet_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/fleet"
)

// processes returns the command lines of a node's processes, apart from its sshd.
func (n node) processes() (lines []string) {
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		line, _ := os.ReadFile(folder + "/cmdline")
		config, _ := os.ReadFile(folder + "/root/etc/ssh/sshd_config")
		if strings.Contains(string(config), fmt.Sprintf(":%d\n", n.port)) && !strings.Contains(string(line), "[listener]") {
			lines = append(lines, string(line))
		}
	}
	return lines
}

func expectIdle(t *testing.T, nodes ...node) {
	t.Helper()
	for _, n := range nodes {
		rig.WaitFor(t, "every process of the visit to end", func() bool { return len(n.processes()) == 0 })
	}
}

func TestRealFixSendsTheBinaryOnce(t *testing.T) {
	test := func(t *testing.T, l *lab) {
		var hosts []host
		cables := map[string]*cable{}
		var nodes []node
		for _, user := range []string{"root", "ops", "tty"} {
			n := l.start(withDebris())
			nodes, cables[user] = append(nodes, n), l.cableTo(n)
			hosts = append(hosts, host{"as-" + user, cables[user].node, user})
		}
		l.hosts(hosts...)
		l.run(0, cure, "applied")
		binary, err := os.Stat(rig.Binary(t))
		rig.Must(t, err)
		for user, cable := range cables {
			if times := float64(cable.sent.Load()) / float64(binary.Size()); math.Round(times) != 1 {
				t.Errorf("as %s, the binary was sent %.1f times", user, times)
			}
		}
		expectIdle(t, nodes...)
	}
	t.Run("ssh", func(t *testing.T) { test(t, newLabWithoutAnsible(t)) })
	eachAnsible(t, test)
}

func TestRealQuestionsReachNodesInPrivate(t *testing.T) {
	eachTransport(t, func(t *testing.T, l *lab) {
		// It stands in for gapready on these nodes, and tells whether any process there shows the question.
		const echo = "#!/bin/sh\n[ \"$2\" = 'a  b' ] || exit 9\nquestion=$(cat)\ngrep -qs 's3[c]r3t' /proc/*/cmdline /proc/*/environ && exit 8\n" +
			"case $question in *refuse*) echo refused >&2; exit 2;; esac\nprintf %s \"$question\"\n"
		dir := t.TempDir()
		rig.Write(t, dir, map[string]string{"gapready": echo})
		n, restarted := l.start(ubuntu("18.04.4")), l.start(ubuntu("18.04.4"))
		l.hosts(host{"piped", n, "ops"}, host{"terminal", n, "tty"}, host{"restarted", restarted, "root"}, host{"unasked", node{port: closedPort(t)}, "root"})
		l.enter()
		nodes := l.connect(fleet.Request{Inventory: l.hostsFile, Binary: dir + "/gapready"})
		questions := map[string]string{"piped": password + " 节点 \\n %s '\n", "terminal": strings.Repeat(password, 1000), "restarted": "one"}
		for range 2 {
			answers, err := fleet.Ask[string, string](t.Context(), nodes, []string{"echo", "a  b"}, questions)
			rig.Must(t, err)
			for name, question := range questions {
				if answer := answers[name]; answer.Value != question || answer.Err != nil || len(answers) != len(questions) {
					t.Errorf("%s answered %.40q: %v", name, answer.Value, answer.Err)
				}
			}
			l.powerCut(restarted)
			l.boot(&restarted)
		}
		answers, err := fleet.Ask[string, string](t.Context(), nodes, []string{"echo", "a  b"}, map[string]string{"piped": "refuse", "unlisted": "two"})
		if err != nil || fmt.Sprint(answers["piped"].Err) != "refused" || answers["unlisted"].Err == nil {
			t.Errorf("got %v and %v", answers, err)
		}
		nodes.Close()
		expectIdle(t, n, restarted)
		l.expectNoTrace()
	})
}

func TestRealClocksAreMeasuredAgainstTheControllers(t *testing.T) {
	eachTransport(t, func(t *testing.T, l *lab) {
		want := map[string]float64{"ahead": 90, "behind": -8 * 3600, "right": 0}
		var hosts []host
		for name, seconds := range want {
			date := fmt.Sprintf("#!/bin/sh\nexec /usr/bin/date -d '%+.0f seconds' \"$@\"\n", seconds)
			hosts = append(hosts, host{name, l.start(with(ubuntu("18.04.4"), map[string]string{"opt/bin/date": date})), "root"})
		}
		l.hosts(hosts...)
		l.enter()
		clocks := map[string]*facts.Clock{}
		for _, node := range l.gather(fleet.Request{Inventory: l.hostsFile}, nil).Nodes {
			clocks[node.Name] = node.Clock
		}
		for name, seconds := range want {
			if clock := clocks[name]; clock == nil || math.Abs(clock.AheadSeconds-seconds) > clock.ErrorSeconds || clock.ErrorSeconds > 45 {
				t.Errorf("%s: got %+v, want %g", name, clock, seconds)
			}
		}
	})
}

func TestRealALostConnectionLeavesNothingOnTheNode(t *testing.T) {
	l := newLabWithoutAnsible(t)
	for _, user := range []string{"root", "ops", "tty"} {
		// The cable is cut while the binary is on its way.
		n := l.start(with(ubuntu("18.04.4"), map[string]string{"opt/bin/dd": "#!/bin/sh\nhead -c 1000000; sleep 1; exec /usr/bin/dd \"$@\"\n"}))
		cable := l.cableTo(n)
		l.hosts(host{"cut", cable.node, user})
		go func() {
			for t.Context().Err() == nil && cable.sent.Load() < 1e6 {
				time.Sleep(time.Millisecond)
			}
			cable.cut.Store(true)
		}()
		expectNodes(t, l.check(3), map[string]string{"cut": "unknown: the connection was lost"})
		expectIdle(t, n)
	}
	l.expectNoTrace()
}
