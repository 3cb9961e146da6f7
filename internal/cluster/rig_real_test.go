//go:build real

package cluster

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

// insideVariable holds the path of gapready once the test binary runs beside its own cluster.
const insideVariable = "GAPREADY_TEST_IN_CLUSTER"

// helmsVariable holds the paths of Helm 3 and Helm 4, which the home folder in there does not lead to.
const helmsVariable = "GAPREADY_TEST_HELMS"

// site is a real etcd, API server and controller manager. No kubelet runs, so the tests report the pods' status.
type site struct {
	*testing.T
	binary, stateDir string
	// old is set for Kubernetes 1.18.
	old bool
	// helms are the programs of Helm 3 and Helm 4.
	helms [2]string
}

// onCluster runs the test again inside with-cluster, whose network and processes end with it.
func onCluster(t *testing.T, version, serverFlags string, body func(site)) {
	old := version == "1.18"
	if binary := os.Getenv(insideVariable); binary != "" {
		helms := strings.Split(os.Getenv(helmsVariable), ":")
		body(site{t, binary, t.TempDir(), old, [2]string(helms)})
		return
	}
	if old {
		serverFlags += " --insecure-port=0"
	}
	// Helm comes with the newer environment.
	path := rig.CondaBin(t, "kubernetes-"+version) + ":" + rig.CondaBin(t, "kubernetes-1.34") + ":" + os.Getenv("PATH")
	cmd := exec.Command(rig.Source("testdata", "rigs", "with-cluster"), os.Args[0], "-test.v", "-test.run", "^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "PATH="+path, "HOME="+t.TempDir(), "APISERVER_FLAGS="+serverFlags, insideVariable+"="+rig.Binary(t))
	cmd.Env = append(cmd.Env, helmsVariable+"="+rig.CondaBin(t, "kubernetes-1.34")+"/helm:"+rig.CondaBin(t, "helm-4")+"/helm")
	output := rig.Output(t, cmd)
	if !strings.Contains(output, "--- PASS: "+t.Name()+" ") {
		t.Fatal("the test did not run")
	}
	t.Log(output)
}

func (s site) startControllers() {
	flags := []string{"--kubeconfig", os.Getenv("KUBECONFIG"), "--leader-elect=false", "--secure-port=0",
		"--controllers=namespace,endpoint,endpointslice,deployment,replicaset"}
	if s.old {
		flags = append(flags, "--port=0")
	}
	cmd := exec.Command("kube-controller-manager", flags...)
	rig.Must(s, cmd.Start())
	s.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
}

func (s site) step(name string, body func(site)) {
	if !s.Run(name, func(t *testing.T) { body(site{t, s.binary, t.TempDir(), s.old, s.helms}) }) {
		s.FailNow() // later steps would only trip over this one's objects
	}
}

// try runs a command line whose words hold no spaces.
func (s site) try(stdin, line string) rig.Result {
	s.Helper()
	args := strings.Fields(line)
	if args[0] == "gapready" {
		args[0] = s.binary
		args = append(args, "--state-dir", s.stateDir)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin = strings.NewReader(stdin)
	return rig.Try(s, cmd)
}

// want runs the line, and expects the exit status and each phrase.
func (s site) want(exit int, line string, phrases ...string) string {
	s.Helper()
	result := s.try("", line)
	output := result.Stdout + result.Stderr
	if result.Exit != exit || slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(output, phrase) }) {
		s.Fatalf("%s: want exit %d and %q, got exit %d:\n%s", line, exit, phrases, result.Exit, output)
	}
	return result.Stdout
}

// follow runs a finding's next command, as pasted into a shell.
func (s site) follow(finding report.Finding) string {
	s.Helper()
	if finding.Next == "" || finding.RunOn != report.Here {
		s.Fatalf("no next command: %+v", finding)
	}
	return rig.Output(s, exec.Command("sh", "-c", finding.Next))
}

func (s site) feed(stdin, line string) {
	s.Helper()
	if result := s.try(stdin, line); result.Exit != 0 {
		s.Fatalf("%s: %s", line, result.Stderr)
	}
}

func (s site) apply(objects ...string) {
	s.Helper()
	s.feed("---\n"+strings.Join(objects, "\n---\n"), "kubectl apply --validate=false -f -")
}

// until waits for what a controller or a cache of the API server does in its own time.
func (s site) until(done func() (bool, any)) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(200 * time.Millisecond) {
		ok, last := done()
		if ok {
			return
		}
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting; the last was %+v", last)
		}
	}
}

// admits waits until the server takes the object, or with a phrase, until it rejects it with that.
func (s site) admits(object string, rejection ...string) {
	s.Helper()
	s.until(func() (bool, any) {
		result := s.try(object, "kubectl create --validate=false -f -")
		lacks := slices.ContainsFunc(rejection, func(phrase string) bool { return !strings.Contains(result.Stderr, phrase) })
		return (result.Exit == 0) == (rejection == nil) && !lacks, result
	})
}

// outcome is a run of gapready cluster.
type outcome struct {
	report.Report
	rig.Result
}

func (s site) cluster(stdin, flags string) outcome {
	s.Helper()
	got := outcome{Result: s.try(stdin, "gapready cluster --format json "+flags)}
	if err := json.Unmarshal([]byte(got.Stdout), &got.Report); err != nil {
		s.Fatalf("%v: %+v", err, got.Result)
	}
	return got
}

func (o outcome) about(subject string) report.Finding {
	if i := slices.IndexFunc(o.Findings, func(f report.Finding) bool { return f.Subject == subject }); i >= 0 {
		return o.Findings[i]
	}
	return report.Finding{}
}

// reports expects the exit status, and a finding of that check and status with the phrases.
func (o outcome) reports(s site, exit int, id report.ID, status report.Status, phrases ...string) report.Finding {
	s.Helper()
	i := slices.IndexFunc(o.Findings, func(f report.Finding) bool { return f.ID == id && f.Status == status })
	if i < 0 || o.Exit != exit {
		s.Fatalf("want exit %d and a %s of %s: %+v", exit, status, id, o.Result)
	}
	expect(s.T, o.Findings[i], status, phrases...)
	return o.Findings[i]
}

// finds waits for a finding with the first phrase, and expects the rest of it.
func (s site) finds(exit int, subject string, status report.Status, phrases ...string) {
	s.Helper()
	var got outcome
	s.until(func() (bool, any) {
		got = s.cluster("", "")
		return strings.Contains(fmt.Sprint(got.about(subject)), phrases[0]), got.Result
	})
	expect(s.T, got.about(subject), status, phrases...)
	if got.Exit != exit {
		s.Fatalf("want exit %d: %+v", exit, got.Result)
	}
}

// kubeconfigAs is the site's kubeconfig with one text replaced.
func (s site) kubeconfigAs(old, replacement string) string {
	text, err := os.ReadFile(os.Getenv("KUBECONFIG"))
	rig.Must(s, err)
	file := filepath.Join(s.TempDir(), "kubeconfig")
	rig.Must(s, os.WriteFile(file, []byte(strings.Replace(string(text), old, replacement, 1)), 0o600))
	return file
}

func object(apiVersion, kind, metadata, rest string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {%s}\n%s", apiVersion, kind, metadata, rest)
}

func namespaceObject(metadata string) string { return object("v1", "Namespace", metadata, "") }

func serviceObject(namespace, name string) string {
	return object("v1", "Service", "namespace: "+namespace+", name: "+name, "spec: {selector: {app: "+name+"}, ports: [{port: 443}]}")
}

func webhookObject(r resource, name, hook, client, fields string) string {
	return object(r.apiVersion(), r.kind, "name: "+name, fmt.Sprintf(
		"webhooks: [{name: %s, clientConfig: {%s}, sideEffects: None, admissionReviewVersions: [v1], %s}]", hook, client, fields))
}

func crdObject(group, kind, spec string) string {
	plural := strings.ToLower(kind) + "s"
	return object(definitions.apiVersion(), definitions.kind, "name: "+plural+"."+group,
		fmt.Sprintf("spec: {group: %s, names: {kind: %s, plural: %s}, %s}", group, kind, plural, spec))
}

const anySchema = "served: true, schema: {openAPIV3Schema: {type: object}}"

func creating(group, resource string) string {
	return fmt.Sprintf("rules: [{operations: [CREATE], apiGroups: [%q], apiVersions: ['*'], resources: [%q]}]", group, resource)
}
