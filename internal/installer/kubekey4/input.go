package kubekey4

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gapready/gapready/internal/base/arch"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer/kubekey"
	"github.com/gapready/gapready/internal/installer/kubekey/config"
	"github.com/gapready/gapready/internal/installer/kubekey4/playbook"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/osdetect"
)

// This file gives the evaluator what kk gets from its command line, its files and the nodes.

const (
	installPlaybook = "playbooks/create_cluster.yaml"
	pushPlaybook    = "playbooks/artifact_images.yaml"
)

// localInventory is the spec that kk takes when it is given no inventory.
func localInventory() playbook.Vars {
	here := playbook.Vars{"hosts": []any{playbook.Localhost}}
	return playbook.Vars{"groups": playbook.Vars{"k8s_cluster": here, "kube_control_plane": here, "kube_worker": here, "etcd": here}}
}

// readSpecs reads the config and the inventory as kk does, and reports whether kk can.
func (e *evaluated) readSpecs() bool {
	e.inventory = localInventory()
	for kind, spec := range map[config.Kind]*playbook.Vars{config.Variables: &e.config, config.Inventory: &e.inventory} {
		file, found := e.Files[kind]
		if !found {
			continue
		}
		var document playbook.Vars
		if err := yaml.Unmarshal([]byte(file.Text), &document); err != nil {
			// The error is left out, since it may quote a password.
			e.plan.Fail(report.Config, "syntax", words.Sprintf("kk cannot read %s: it has YAML that cannot be turned into JSON.", file.Name))
			return false
		}
		if document["kind"] != string(kind) {
			e.plan.Fail(report.Config, "documents", words.Sprintf("kk reads only the first document of %s. Put the %s into a file of its own.", file.Name, string(kind)))
			return false
		}
		*spec = playbook.Map(document, "spec")
	}
	return true
}

// evaluate goes through the install. Without kk, it only lays the config over the inventory.
func (e *evaluated) evaluate(ctx context.Context) {
	input := e.input(installPlaybook)
	if input.Files == nil {
		input.Files = map[string]string{installPlaybook: "[]"}
	}
	e.Result = playbook.Evaluate(ctx, input)
}

// input is a run of kk with the flags that the report prints.
func (e *evaluated) input(name string) playbook.Input {
	spec := playbook.With(e.config, "work_dir", e.Path("kubekey"))
	if e.workDir != "" {
		spec["work_dir"] = e.Path(e.workDir)
	}
	if playbook.Value(spec, "kubernetes.kube_version") == nil {
		spec = playbook.With(spec, "kubernetes.kube_version", e.program.defaultKubernetes())
	}
	if e.program.hasFetchSwitch() {
		spec = playbook.Merge(spec, playbook.Vars{"download": playbook.Vars{"fetch": false, "artifact_file": e.artifact()}})
	} else {
		spec["artifact_file"] = e.artifact()
		spec = playbook.With(spec, "download.artifact_file", e.artifact())
	}
	input := playbook.Input{
		Files: e.program.files, Playbook: name, Dialect: e.program.dialect(),
		Config: spec, Inventory: e.inventory, Disk: disk{e}, Answer: e.answer,
		Facts: map[string]playbook.Vars{playbook.Localhost: factsOfArch(runtime.GOARCH)},
	}
	for name, host := range e.hosts {
		input.Facts[name] = playbook.Merge(e.factsOf(host.Node), networkFacts(host))
		if host.Node != nil && host.Node.IsThisMachine() {
			input.Controller = name
		}
	}
	if e.looked && !e.program.hasFetchSwitch() {
		input.Stored = e.storedTags()
	}
	return input
}

func isRead(node *facts.Node) bool { return node != nil && node.Unreachable == "" && node.OS.ID != "" }

func factsOfArch(name string) playbook.Vars {
	if named, known := arch.Named(name); known {
		return playbook.Vars{"os": playbook.Vars{"architecture": named.Machine}}
	}
	return nil
}

// factsOf returns what kk would gather. A host that was not read is taken to have the arch of a node that was.
func (e *evaluated) factsOf(node *facts.Node) playbook.Vars {
	if !isRead(node) {
		if i := slices.IndexFunc(e.nodes, isRead); i >= 0 {
			return factsOfArch(e.nodes[i].OS.Arch)
		}
		return factsOfArch(e.AssumedArch)
	}
	gathered := playbook.Merge(factsOfArch(node.OS.Arch), playbook.Vars{"os": playbook.Vars{"type": "Linux", "release": osRelease(node.OS)}})
	if found := node.System.Prerequisites; found != nil && found.Kernel != "" {
		gathered = playbook.With(gathered, "os.kernel_version", found.Kernel)
	}
	if state := node.System.State; state != nil {
		gathered = playbook.With(gathered, "os.hostname", state.Hostname)
		gathered = playbook.With(gathered, "process.memInfo.MemTotal", strconv.FormatInt(state.MemoryKiB, 10)+" kB")
	}
	return gathered
}

// networkFacts has the address that kk finds for localhost. It also has the networks of a host that may get
// a virtual address, so that hosts in different networks are not taken for one kind.
func networkFacts(host kubekey.Host) playbook.Vars {
	found := playbook.Vars{}
	if host.Node == nil || host.Node.System.State == nil {
		return found
	}
	if host.HasRole("kube_control_plane", "image_registry") {
		found["networks"] = interfacesOf(host.Node).Stdout
	}
	for _, link := range host.Node.System.State.Interfaces {
		for _, address := range link.Addresses {
			if host.Name == playbook.Localhost && address.Addr().Is4() && address.Addr().IsGlobalUnicast() && found["internal_ipv4"] == nil {
				found["internal_ipv4"] = address.Addr().String()
			}
		}
	}
	return found
}

// osRelease returns os-release with its quotes, which kk keeps. Debian's family writes its IDs without them.
func osRelease(system osdetect.Release) playbook.Vars {
	release := playbook.Vars{}
	for key, value := range map[string]string{"ID": system.ID, "ID_LIKE": system.IDLike, "VERSION": system.Version, "VERSION_ID": system.VersionID} {
		switch {
		case value == "":
		case system.Family == osdetect.Debian && strings.HasPrefix(key, "ID") && !strings.Contains(value, " "):
			release[key] = value
		default:
			release[key] = `"` + value + `"`
		}
	}
	return release
}

// answer gives the result of a command on a host where nothing is installed yet. Every file is then wanted,
// as it must be for the next node that joins. What an earlier install left is among the demands on a node.
func (e *evaluated) answer(host string, command playbook.Command) *playbook.Output {
	switch {
	case strings.Contains(command.Text, "-p LoadState"):
		return &playbook.Output{Stdout: "not-found"}
	case strings.Contains(command.Text, "-p ActiveState"):
		return &playbook.Output{Stdout: "inactive"}
	case strings.Contains(command.Text, "/check.sh "): // whether a registry accepts kk's own certificates
		return &playbook.Output{Stdout: "false"}
	case strings.Contains(command.Text, "ip -o addr show") && strings.Contains(command.Text, "cidr"):
		return interfacesOf(e.hosts[host].Node)
	case command.MayFail && (strings.Contains(command.Text, "version") || strings.HasPrefix(command.Text, "cat ")):
		return &playbook.Output{Stdout: "", Failed: true}
	}
	return nil
}

// interfacesOf answers the command by which kk looks for the interface of a virtual address.
func interfacesOf(node *facts.Node) *playbook.Output {
	if node == nil || node.System.State == nil {
		return nil
	}
	var found []any
	for _, link := range node.System.State.Interfaces {
		isVirtual := strings.HasPrefix(link.Name, "lo") ||
			slices.ContainsFunc([]string{"docker", "br-", "veth"}, func(part string) bool { return strings.Contains(link.Name, part) })
		for _, address := range link.Addresses {
			if address.Addr().Is4() && !isVirtual {
				found = append(found, playbook.Vars{"interface": link.Name, "cidr": address.Masked().String()})
			}
		}
	}
	return &playbook.Output{Stdout: found}
}

// disk is the controller's files, with the work folder as it will be once the artifact is unpacked.
type disk struct{ *evaluated }

// inWorkFolder returns a path's name in the work folder, if it lies there and the folder was looked at.
func (d disk) inWorkFolder(name string) (string, bool) {
	inside, isInside := strings.CutPrefix(filepath.Clean(d.Path(name)), d.Path(d.Work.Dir)+"/")
	return inside, isInside && d.looked
}

func (d disk) Exists(name string) bool {
	if inside, isInside := d.inWorkFolder(name); isInside {
		if _, err := d.Work.Size(inside); err == nil {
			return true
		}
	}
	_, err := os.Stat(d.Path(name))
	return err == nil
}

func (d disk) Read(name string) (string, error) {
	if inside, isInside := d.inWorkFolder(name); isInside {
		data, err := d.Work.Document(inside)
		return string(data), err
	}
	data, err := textfile.ReadRaw(rootfs.Live, d.Path(name), textfile.MaxConfigSize)
	return string(data), err
}
