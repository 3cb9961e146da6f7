//go:build real

package cluster

import (
	"fmt"
	"os/exec"
	"strings"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

// trial is a release named web, in a namespace of its own, with one version of Helm.
type trial struct {
	site
	major                     int
	program, namespace, chart string
}

// helmCases puts each case to Helm and to gapready, and follows the advice until Helm gets through.
func helmCases(s site, major int) {
	for i, c := range []struct {
		name string
		body func(trial)
	}{
		{"killed at each step", killedHelm},
		{"a hook is left", leftoverHook},
		{"kinds that are not served", unservedKinds},
		{"the installed revision has a kind that is gone", storedKindIsGone},
		{"a namespace is missing", missingNamespace},
		{"adopting", adoption},
	} {
		s.step(c.name, func(s site) {
			namespace := fmt.Sprintf("helm%d-%d", major, i)
			s.apply(namespaceObject("name: " + namespace))
			c.body(trial{s, major, s.helms[major-3], namespace, s.TempDir()})
		})
	}
}

func (t trial) write(file string, objects ...string) {
	rig.Write(t, t.chart, map[string]string{"Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n", file: strings.Join(objects, "\n---\n")})
}

func (t trial) templates(objects ...string) { t.write("templates/all.yaml", objects...) }

func (t trial) line(command string) string {
	if command == "uninstall" {
		return t.program + " uninstall web --namespace " + t.namespace
	}
	return t.program + " " + command + " web " + t.chart + " --namespace " + t.namespace
}

func (t trial) helm(exit int, command string, phrases ...string) string {
	t.Helper()
	return t.want(exit, t.line(command), phrases...)
}

func (t trial) check() outcome {
	t.Helper()
	return t.cluster(t.helm(0, "template --include-crds"), "--manifest - --helm-release web --namespace "+t.namespace)
}

func (t trial) isReady() {
	t.Helper()
	if got := t.check(); got.Exit != 0 {
		t.Fatalf("%+v", got.Result)
	}
}

// killInHook kills Helm while it waits for its Job, which nothing here runs.
func (t trial) killInHook(command string) {
	t.Helper()
	args := strings.Fields(t.line(command))
	cmd := exec.Command(args[0], args[1:]...)
	rig.Must(t, cmd.Start())
	t.until(func() (bool, any) {
		result := t.try("", "kubectl get job wait --namespace "+t.namespace)
		return result.Exit == 0, result
	})
	rig.Must(t, cmd.Process.Kill())
	_ = cmd.Wait()
}

func waitingHook(annotations string) string {
	return object("batch/v1", "Job", "name: wait, annotations: {"+annotations+"}",
		"spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}")
}

func settings(value string) string {
	return object("v1", "ConfigMap", "name: settings", "data: {a: "+value+"}")
}

func killedHelm(t trial) {
	const busy = "another operation (install/upgrade/rollback) is in progress"
	cure := func(status string) {
		t.Helper()
		finding := t.cluster("", "").reports(t.site, 1, report.HelmRelease, report.Fail, "web in "+t.namespace+" has been "+status)
		_, command, _ := strings.Cut(finding.Evidence[1], "then run: ")
		t.want(0, "kubectl delete job wait --namespace "+t.namespace)
		if status == uninstalling {
			command += " --no-hooks" // nothing here would run the Job
		}
		t.want(0, command)
	}
	t.templates(settings("one"), waitingHook("helm.sh/hook: pre-install"))
	t.killInHook("install")
	t.helm(1, "install", "a name that is still in use")
	t.helm(1, "upgrade --install", busy)
	t.follow(t.check().reports(t.site, 1, report.HelmRelease, report.Fail))
	cure("pending-install")
	t.helm(0, "install --no-hooks")

	t.templates(settings("two"), waitingHook("helm.sh/hook: 'pre-upgrade,pre-delete'"))
	t.killInHook("upgrade")
	t.helm(1, "upgrade", busy)
	cure("pending-upgrade")
	t.helm(0, "upgrade --no-hooks")

	t.killInHook("uninstall")
	t.helm(1, "upgrade --install", "has no deployed releases")
	cure(uninstalling)
	t.isReady()
	t.helm(0, "install")
}

func leftoverHook(t trial) {
	hook := object("v1", "ConfigMap", "name: migrate, annotations: {helm.sh/hook: 'pre-install,pre-upgrade', helm.sh/hook-delete-policy: hook-succeeded}", "")
	t.templates(hook)
	t.feed(hook, "kubectl create --namespace "+t.namespace+" -f -")
	finding := t.check().reports(t.site, 1, report.HelmOwnership, report.Fail, "/migrate already exists", "Helm 3 fails", "Helm 4 overwrites the object")
	if t.major == 4 {
		t.helm(0, "install")
		return
	}
	t.helm(1, "install", `"migrate" already exists`)
	t.follow(finding)

	// The failed install has left its name taken.
	t.check().reports(t.site, 0, report.HelmRelease, report.Warn, "with the status failed")
	t.helm(1, "install", "a name that is still in use")
	t.helm(0, "upgrade --install")
}

// widgets returns a CRD in a group of the trial's own, and an object of it.
func (t trial) widgets(version string) (crd, widget string) {
	group := t.namespace + ".example.org"
	crd = crdObject(group, "Widget", "scope: Namespaced, versions: [{name: "+version+", storage: true, "+anySchema+"}]")
	return crd, object(group+"/"+version, "Widget", "name: a", "")
}

func unservedKinds(t trial) {
	refused := func(phrase string) {
		t.Helper()
		t.check().reports(t.site, 1, report.HelmRelease, report.Fail, phrase)
		t.helm(1, "install", "no matches for kind")
	}
	t.templates(object("policy/v1beta1", "PodDisruptionBudget", "name: a", ""))
	refused("serves that kind as policy/v1.")
	t.templates(object("policy/v1beta1", "PodSecurityPolicy", "name: a", ""))
	refused("has no such kind")

	crd, widget := t.widgets("v1")
	t.templates(crd, widget)
	refused("cannot create the CRD in time")
	t.templates(widget)
	t.write("crds/widgets.yaml", crd)
	t.isReady()
	t.helm(0, "install")
	t.helm(0, "uninstall")

	// The CRD outlives the release, and the next chart has another version.
	crd, widget = t.widgets("v2")
	t.templates(widget)
	t.write("crds/widgets.yaml", crd)
	t.check().reports(t.site, 1, report.HelmRelease, report.Fail, "the installed CRD serves it")
	if t.major == 3 {
		t.helm(1, "install", "no matches for kind")
	}
}

func storedKindIsGone(t trial) {
	crd, widget := t.widgets("v1")
	t.apply(crd)
	t.admits(strings.Replace(widget, "name: a", "name: probe", 1))
	t.templates(widget, object("v1", "Secret", "name: a", "stringData: {password: hunter2}"))
	t.helm(0, "install")
	t.isReady()

	t.feed(crd, "kubectl delete -f -")
	t.templates(settings("one"))
	var got outcome
	t.until(func() (bool, any) {
		got = t.check()
		return got.Exit != 0, got.Result
	})
	got.reports(t.site, 1, report.HelmRelease, report.Fail, "Upgrading will fail", "/v1/Widget")
	if strings.Contains(got.Stdout+got.Stderr, "hunter2") {
		t.Errorf("leaked a password: %+v", got.Result)
	}
	t.helm(1, "upgrade", "current release manifest")
}

func missingNamespace(t trial) {
	t.templates(object("v1", "ConfigMap", "name: a, namespace: "+t.namespace+"-jobs", ""))
	finding := t.check().reports(t.site, 1, report.HelmRelease, report.Fail, "-jobs, which does not exist")
	t.helm(1, "install --create-namespace", "not found")
	t.follow(finding)
	t.isReady()
	t.helm(0, "upgrade --install")
}

func adoption(t trial) {
	existing := "configmap/settings --namespace " + t.namespace
	t.templates(settings("ours"))
	t.feed(settings("theirs"), "kubectl create --namespace "+t.namespace+" -f -")
	marks := []string{managedBy + "=Helm", releaseName + "=web", releaseNamespace + "=" + t.namespace}
	t.check().reports(t.site, 1, report.HelmOwnership, report.Fail, append(marks, "Helm 4 also needs --force-conflicts")...)
	t.want(0, "kubectl label "+existing+" "+marks[0])
	t.want(0, "kubectl annotate "+existing+" "+marks[1]+" "+marks[2])
	t.check().reports(t.site, 0, report.HelmOwnership, report.Warn, "--force-conflicts")
	if t.major == 4 {
		t.helm(1, "install", "conflict with")
		t.helm(0, "upgrade --install --force-conflicts")
	} else {
		t.helm(0, "install")
	}
	t.want(0, "kubectl get "+existing+" --output jsonpath={.data.a}", "ours")
	if got := t.check(); strings.Contains(got.Stdout, "--force-conflicts") {
		t.Errorf("Helm has written the object: %s", got.Stdout)
	}

	// An uninstall leaves an object that a finalizer holds, and the next install does not notice.
	t.want(0, "kubectl patch "+existing+` --patch {"metadata":{"finalizers":["example.org/hold"]}}`)
	t.helm(0, "uninstall")
	t.check().reports(t.site, 1, report.HelmOwnership, report.Fail, "still being deleted", "example.org/hold")
	t.helm(0, "install")
	t.want(0, "kubectl patch "+existing+` --type merge --patch {"metadata":{"finalizers":null}}`)
	t.want(1, "kubectl get "+existing, "not found")
}

// installersCure reads the setting back with the commands of ks-installer's own tasks.
func installersCure(s site) {
	const read = "kubectl get cc -n kubesphere-system ks-installer -o=jsonpath={.spec.devops.argocd.installation}/{.spec.devops.argocd.namespace}"
	s.apply(namespaceObject("name: argocd"), namespaceObject("name: kubesphere-system"), object("v1", "ConfigMap", "namespace: argocd, name: argocd-rbac-cm", ""))
	s.finds(0, "devops", report.Warn, "Choice 1: have the installer use the existing install", "kubectl get")

	crd := crdObject("installer.kubesphere.io", "ClusterConfiguration",
		"scope: Namespaced, versions: [{name: v1alpha1, storage: true, served: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]")
	s.apply(strings.Replace(crd, "plural:", "shortNames: [cc], plural:", 1))
	s.admits(object("installer.kubesphere.io/v1alpha1", "ClusterConfiguration", "namespace: kubesphere-system, name: ks-installer", "spec: {devops: {enabled: true}}"))
	s.want(0, "gapready cluster", "kubectl patch")
	s.follow(s.cluster("", "").reports(s, 0, report.HelmOwnership, report.Warn, "kubectl patch"))
	s.want(0, read, "custom/argocd")
	s.want(0, "kubectl get cc -n kubesphere-system ks-installer -o=jsonpath={.spec.devops.enabled}", "true")
	s.finds(0, "devops", report.Pass, "will not be installed")
	s.want(0, "gapready cluster --helm-release devops")
	s.want(0, "kubectl delete --namespace argocd configmap/argocd-rbac-cm")
	s.feed(crd, "kubectl delete -f -")
}
