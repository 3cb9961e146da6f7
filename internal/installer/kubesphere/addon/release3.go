package addon

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/stock/images/ref"
)

// AddRelease3 adds what ks-installer will pull, and what it will refuse. config is the text of KubeKey 3's config file.
// The plan must have its Registries already.
func AddRelease3(plan *installer.Plan, config string, cluster Cluster) {
	text := findDocument(config)
	if text == "" {
		return
	}
	text, _ = rewrite(text, "local_registry", cluster.Registry)
	text, _ = rewrite(text, "namespace_override", cluster.NamespaceOverride)
	// A zone of cn is reported once. The images are listed under the names that they have after that is fixed.
	text, zoneKeys := rewrite(text, "zone", "")
	// This library reads YAML as kubectl does, for which yes and on are true.
	var parsed document
	if yaml.Unmarshal([]byte(text), &parsed) != nil {
		plan.Findings = append(plan.Findings, finding(report.Fail, "kubesphere-lines", words.Sprintf(
			"kk edits the ClusterConfiguration line by line, and the result is not valid YAML. Write one key on each line, and avoid the word \"zone\".")))
		return
	}
	release := parsed.Metadata.Labels.Version
	installerImage := ref.Parse("kubesphere/ks-installer:" + release)
	addImage(plan, cluster, installerImage, renamed(installerImage, cluster.Registry, cluster.NamespaceOverride), false)
	if !slices.Contains(releases3, release) || parsed.Spec == nil {
		unknown := report.NotChecked(report.ContainerImages, words.Sprintf("The container images of KubeSphere %s were not checked. gapready knows those of %s.",
			words.Clip(release, 40), words.List(releases3, len(releases3))), report.Remedy{})
		unknown.Subject = "kubesphere"
		plan.Findings = append(plan.Findings, unknown)
		return
	}
	migrate(parsed.Spec, release)
	for _, selected := range selectImages(parsed.Spec, release, cluster) {
		upstream, pulledAs := selected.names(parsed.Spec)
		addImage(plan, cluster, upstream, pulledAs, selected.optional)
	}
	plan.Findings = slices.Concat(plan.Findings, zoneFindings(zoneKeys, cluster), missingLines(plan, parsed.Spec, cluster), refusals(parsed.Spec, cluster))
	if parsed.Spec.isOn("devops.enabled") {
		plan.NotCovered = append(plan.NotCovered, words.Sprintf("the builder images of KubeSphere's pipelines"))
	}
}

// names returns the image's name on the internet, and the name by which the nodes pull it.
func (i image) names(spec values) (upstream ref.Ref, pulledAs string) {
	upstream = ref.Parse(i.upstream)
	if i.fixed {
		return upstream, upstream.String()
	}
	upstream.Tag = cmp.Or(spec.text(cmp.Or(i.tagKey, i.variable+"_tag")), upstream.Tag)
	repository := spec.text(i.variable + "_repo")
	if folder := spec.text(i.folderKey); folder != "" {
		repository = folder + "/" + upstream.Name
	}
	if repository != "" {
		return upstream, ref.Parse(repository + ":" + upstream.Tag).String()
	}
	return upstream, renamed(upstream, spec.text("local_registry"), spec.text("namespace_override"))
}

// renamed is an image's name in a private registry. Without one, only the namespace changes, and not for an official image.
func renamed(upstream ref.Ref, registry, namespace string) string {
	if registry == "" && upstream.Namespace == "library" {
		return upstream.String()
	}
	return cmp.Or(registry, upstream.Host) + "/" + path.Join(cmp.Or(namespace, upstream.Namespace), upstream.Name) + ":" + upstream.Tag
}

func finding(status report.Status, subject, summary string) report.Finding {
	return report.Finding{ID: report.Config, Status: status, Subject: subject, Summary: summary}
}

// zoneFindings judges kk's edit of the lines that contain "zone". keys are the keys of those lines.
func zoneFindings(keys []string, cluster Cluster) (findings []report.Finding) {
	if cluster.ZoneCN && cluster.Registry != "" && slices.Contains(keys, "zone") {
		public := finding(report.Fail, "kubesphere-zone", words.Sprintf(
			"KKZONE=cn is set, so KubeSphere will pull its images from registry.cn-beijing.aliyuncs.com and not from %s.", cluster.Registry))
		public.Remedy = report.Shell(report.Here, "unset KKZONE")
		findings = append(findings, public)
	}
	if strings.Contains(cluster.Registry+" "+cluster.NamespaceOverride, "zone") {
		return append(findings, finding(report.Fail, "kubesphere-lines", words.Sprintf(
			"kk deletes every line of KubeSphere's settings that contains \"zone\", including the line that names the registry. Use a registry and a namespace without that word.")))
	}
	others := slices.DeleteFunc(keys, func(key string) bool { return key == "zone" || strings.HasPrefix(key, "#") })
	if len(others) > 0 {
		findings = append(findings, finding(report.Warn, "kubesphere-lines", words.Sprintf(
			"kk deletes every line of the ClusterConfiguration that contains \"zone\". Besides the key zone, it will delete %d.", len(others))))
	}
	return findings
}

// missingLines finds the settings of the Cluster that do not reach ks-installer, because kk only edits lines that exist.
func missingLines(plan *installer.Plan, spec values, cluster Cluster) (findings []report.Finding) {
	if cluster.Registry == "" || strings.Contains(cluster.Registry+" "+cluster.NamespaceOverride, "zone") {
		return nil
	}
	addLine := func(status report.Status, key, value string) {
		missing := finding(status, "kubesphere-"+strings.ReplaceAll(key, "_", "-"), words.Sprintf(
			"The ClusterConfiguration has no %s line, so kk does not pass %s on to KubeSphere.", key, value))
		missing.Evidence = []string{
			words.Sprintf("Add this line under the ClusterConfiguration's spec: %s", key+": "+value),
			words.Sprintf("Do not pass --with-kubesphere to kk create cluster: that flag replaces the ClusterConfiguration."),
		}
		findings = append(findings, missing)
	}
	if !spec.has("local_registry") {
		status := report.Fail
		if slices.ContainsFunc(plan.Registries, func(registry installer.Registry) bool { return len(registry.MirrorOf) > 0 }) {
			status = report.Warn
		}
		addLine(status, "local_registry", cluster.Registry)
	}
	if cluster.NamespaceOverride == "" || spec.has("namespace_override") {
		return findings
	}
	// A registry that was filled by hand may have the images under their own namespaces.
	status := report.Warn
	for _, pushed := range pushedNames(plan) {
		if pushed.Name != "ks-apiserver" {
			continue
		}
		if path.Base(pushed.Namespace) == "kubesphere" && cluster.NamespaceOverride != "kubesphere" {
			return findings
		}
		status = report.Fail
	}
	addLine(status, "namespace_override", cluster.NamespaceOverride)
	return findings
}

var bcryptPattern = regexp.MustCompile(`^\$2[ayb]\$.{56}$`)

// refusals are the assertions of ks-installer's role preinstall. kk waits without end when one fails.
func refusals(spec values, cluster Cluster) (findings []report.Finding) {
	if cluster.isBelow("1.19") {
		findings = append(findings, finding(report.Fail, "kubesphere-kubernetes",
			words.Sprintf("KubeSphere needs Kubernetes v1.19 or later, and the config has %s.", cluster.Kubernetes)))
	}
	if class := spec.text("persistence.storageClass"); class != "" && class != "local" && !cluster.HasAddons {
		findings = append(findings, finding(report.Warn, "kubesphere-storage", words.Sprintf(
			"KubeSphere stops unless the StorageClass %s exists. kk creates only the StorageClass local, and the config has no add-on.", class)))
	}
	password := spec.text("authentication.adminPassword")
	isStrong := password != strings.ToLower(password) && password != strings.ToUpper(password) && strings.ContainsAny(password, "0123456789")
	if password != "" && !isStrong && !bcryptPattern.MatchString(password) {
		findings = append(findings, finding(report.Fail, "kubesphere-password", words.Sprintf(
			"KubeSphere refuses authentication.adminPassword. The password needs a digit, a lower-case letter and an upper-case letter.")))
	}
	return findings
}
