//go:build real

package inventory_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/ansible/inventory"
	"github.com/gapready/gapready/internal/dev/rig"
)

const intricateINI = plainINI + `
[web] # a comment
w[a:c]-[1:5:2].corp:2200 x=1 y="two words" z=a\ b
10.0.[0:1].7 pass=cut#here
[fd00::1]:2022
fd00::2
db:2223 x="'0123'"
[web:vars]
quoted = "a 'b'" # a comment
port = 22 # a comment
text = root # no comment
level = web
[zone:children]
web # a comment
k8s-cluster
[zone:vars]
level = zone
tie = zone
[a]
db
[b]
db
[a:vars]
tie = a
[b:vars]
tie = b
[empty]
`

// oddValues are lines of hosts with the punctuation that shlex and Python treat specially. Those that ParseINI refuses are left out.
func oddValues() string {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := strings.Split(`0|1|12|.|e|x|j|L|_|-|+|#|,|'|"|\|(|)|[|]|{|}|u|b|True|None|@| |=|密`, "|")
	var text strings.Builder
	for i := range 600 {
		var value string
		for range 1 + random.IntN(5) {
			value += pieces[random.IntN(len(pieces))]
		}
		line := fmt.Sprintf([]string{"h%d v=%s\n", "h%d v='%s'\n", "h%d v=\"%s\"\n"}[i%3], i, value)
		parsed, err := inventory.ParseINI(line)
		if err != nil || len(parsed.Hosts[0].Variables) != 1 {
			continue
		}
		if _, certain := inventory.Value(parsed.Hosts[0].Variables["v"]); certain {
			text.WriteString(line)
		}
	}
	return text.String()
}

type listedGroup struct {
	Hosts, Children []string
	HostVars        map[string]map[string]any
}

func contains(groups map[string]listedGroup, group, host string) bool {
	return slices.Contains(groups[group].Hosts, host) ||
		slices.ContainsFunc(groups[group].Children, func(child string) bool { return contains(groups, child, host) })
}

func TestRealAnsibleReadsTheSameHostsGroupsAndValues(t *testing.T) {
	dir := t.TempDir()
	text := oddValues() + intricateINI
	rig.Write(t, dir, map[string]string{"hosts.ini": text})
	parsed, err := inventory.ParseINI(text)
	rig.Must(t, err)
	t.Logf("%d hosts", len(parsed.Hosts))
	for name, bin := range map[string]string{"2.7": rig.CondaBin(t, "ansible-2.7"), "debian": "/usr/bin", "current": rig.CondaBin(t, "ansible-current")} {
		t.Run(name, func(t *testing.T) {
			cmd := exec.Command(bin+"/ansible-inventory", "-i", "hosts.ini", "--list")
			cmd.Dir, cmd.Env = dir, []string{"HOME=" + t.TempDir(), "PATH=/usr/bin", "LC_ALL=C.UTF-8", "ANSIBLE_INVENTORY_UNPARSED_FAILED=True"}
			decoder := json.NewDecoder(strings.NewReader(rig.Output(t, cmd)))
			decoder.UseNumber()
			var groups map[string]listedGroup
			rig.Must(t, decoder.Decode(&groups))
			listed := groups["_meta"].HostVars
			if len(listed) != len(parsed.Hosts) {
				t.Errorf("Ansible lists %d hosts, and we %d", len(listed), len(parsed.Hosts))
			}
			for _, host := range parsed.Hosts {
				want := inventory.INIHost{Name: host.Name, Variables: map[string]string{}}
				want.Groups = slices.DeleteFunc(slices.Clone(parsed.Groups), func(group string) bool { return !contains(groups, group, host.Name) })
				for variable, value := range listed[host.Name] {
					want.Variables[variable] = strings.NewReplacer("true", "True", "false", "False").Replace(fmt.Sprint(value))
				}
				got := inventory.INIHost{Name: host.Name, Groups: host.Groups, Variables: map[string]string{}}
				for variable, spelled := range host.Variables {
					got.Variables[variable], _ = inventory.Value(spelled)
				}
				if diff := cmp.Diff(want, got); diff != "" {
					t.Errorf("(-Ansible +ours):\n%s", diff)
				}
			}
		})
	}
}
