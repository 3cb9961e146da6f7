package kubekey

import (
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
)

func TestTheMachineThatRunsKKIsNotTakenForTheOnlyHost(t *testing.T) {
	top := t.TempDir()
	rig.Write(t, top, map[string]string{"config.yaml": `apiVersion: kubekey.kubesphere.io/v1alpha2
kind: Cluster
spec:
  hosts: [{name: node1, address: 192.0.2.1}]
  roleGroups: {worker: [node1]}
`})
	manifest := Recognise(t.Context(), Request{Top: top})
	for _, c := range []struct {
		name, address string
		remote        bool
		leftOut       int
	}{
		{name: "laptop", address: "192.0.2.9", leftOut: 1},
		{name: "localhost", address: "192.0.2.1"},
		{name: "node1", address: "192.0.2.9"},
		{name: "named-by-the-user", remote: true},
	} {
		request := Request{Manifest: manifest, Top: top, IsThisMachine: func(address string) bool { return address == c.address }}
		request.Meter = func(string, int64) (func(int64), func()) { return func(int64) {}, func() {} }
		reader, err := Open(t.Context(), request)
		rig.Must(t, err)
		seen, err := reader.Observe(t.Context(), []*facts.Node{{Name: c.name, Remote: c.remote, System: facts.System{Live: true}}})
		rig.Must(t, err)
		if got := seen.Inventories[0].Hosts; len(got) != c.leftOut {
			t.Errorf("on %s: left out %v, want %d", c.name, got, c.leftOut)
		}
	}
}

func TestAMachineThatIsListedTwiceIsTheHostWithARole(t *testing.T) {
	top := t.TempDir()
	rig.Write(t, top, map[string]string{"config.yaml": `apiVersion: kubekey.kubesphere.io/v1alpha2
kind: Cluster
spec:
  hosts: [{name: alias, address: 192.0.2.1}, {name: node1, address: 192.0.2.1}]
  roleGroups: {worker: [node1]}
`})
	request := Request{Manifest: Recognise(t.Context(), Request{Top: top}), Top: top, IsThisMachine: func(string) bool { return true }}
	reader, err := Open(t.Context(), request)
	rig.Must(t, err)
	node := &facts.Node{Name: "node1", System: facts.System{Live: true}}
	if host := reader.describe([]*facts.Node{node}).HostOf(node); host.Name != "node1" || host.Idle {
		t.Errorf("the node is taken for %+v", host)
	}
}
