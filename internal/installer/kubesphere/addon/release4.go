package addon

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/stock/images/ref"
)

// The limits on a chart once it is unpacked, and on its values.yaml.
const (
	maxChart  = 100 << 20
	maxValues = 1 << 20
)

// AddRelease4 adds the images of a ks-core chart that lies in the bundle at top, and the Helm command that installs it.
// The plan must have its Registries and Steps already.
func AddRelease4(plan *installer.Plan, top string, cluster Cluster) {
	charts := findCharts(top)
	if len(charts) == 0 {
		return
	}
	unchecked := func(reason string) {
		finding := report.NotChecked(report.ContainerImages, reason, report.Remedy{})
		finding.Subject = "kubesphere"
		plan.Findings = append(plan.Findings, finding)
	}
	if slices.ContainsFunc(charts, func(other string) bool { return path.Base(other) != path.Base(charts[0]) }) {
		unchecked(words.Sprintf("The bundle has several KubeSphere charts: %s. Keep only the one to install.", words.List(charts, len(charts))))
		return
	}
	chart, err := readValues(filepath.Join(top, charts[0]))
	if err != nil {
		plan.Findings = append(plan.Findings, report.Finding{ID: report.ContainerImages, Status: report.Fail, Subject: "kubesphere",
			Summary: words.Sprintf("Cannot read the chart %s: %v.", charts[0], err)})
		return
	}
	parts := chartParts(chart)
	if slices.ContainsFunc(parts, func(part string) bool { return chart.text(part+".image.repository") == "" }) {
		unchecked(words.Sprintf("The container images of %s were not checked: its values are not laid out like those of KubeSphere 4.1.", charts[0]))
		return
	}
	args := []string{"helm", "upgrade", "--install", "-n", "kubesphere-system", "--create-namespace", "ks-core", charts[0], "--wait"}
	upstream := map[string]ref.Ref{}
	for _, part := range parts {
		upstream[part] = ref.Parse(chartImage(chart, part))
	}
	for _, setting := range settingsFor(chart, parts, pushedNames(plan), cluster.Registry) {
		args = append(args, "--set-string", setting)
	}
	for _, part := range parts {
		name := upstream[part]
		name.Tag = ref.Parse(chartImage(chart, part)).Tag
		addImage(plan, cluster, name, ref.Parse(chartImage(chart, part)).String(), false)
	}
	plan.Steps = append(plan.Steps, installer.Step{Title: words.Sprintf("Then install KubeSphere, on a control-plane node:"), Args: args})
	plan.NotCovered = append(plan.NotCovered, words.Sprintf("KubeSphere's extensions"))
}

// findCharts looks beside kk, one folder down, and in the charts folder of a work folder.
func findCharts(top string) (charts []string) {
	for _, folder := range []string{".", "*", "*/charts", "*/*/charts"} {
		found, _ := fs.Glob(os.DirFS(top), path.Join(folder, "ks-core-*.tgz")) // only a bad pattern fails
		charts = append(charts, found...)
	}
	return charts
}

// chartParts returns the keys of the values whose images an install pulls.
func chartParts(chart values) []string {
	parts := []string{"apiserver", "console", "controller", "kubectl"}
	for _, part := range []string{"helmExecutor", "nodeShell", "ksCRDs.kubectl"} {
		if chart.has(part + ".image") {
			parts = append(parts, part)
		}
	}
	if chart.isOn("ksExtensionRepository.enabled") {
		parts = append(parts, "ksExtensionRepository")
	}
	switch {
	case chart.isOn("ha.enabled") && chart.isOn("redisHA.enabled"):
		parts = append(parts, "redisHA", "redisHA.haproxy")
	case chart.isOn("ha.enabled"):
		parts = append(parts, "redis")
	}
	return parts
}

// chartImage spells an image's name as the chart's templates do.
func chartImage(chart values, part string) string {
	name := cmp.Or(chart.text(part+".image.registry"), chart.text("global.imageRegistry")) + "/" + chart.text(part+".image.repository")
	if digest := chart.text(part + ".image.digest"); digest != "" {
		return name + "@" + digest
	}
	return name + ":" + cmp.Or(chart.text(part+".image.tag"), chart.text("global.tag"))
}

// settingsFor changes the chart's values so that they lead to the names that are pushed, and returns the changes as KEY=VALUE.
func settingsFor(chart values, parts []string, pushed []ref.Ref, registry string) (settings []string) {
	set := func(key, value string) {
		chart.set(key, value)
		settings = append(settings, key+"="+value)
	}
	if server, found := pushedCopy(pushed, ref.Parse(chartImage(chart, "apiserver"))); found {
		if prefix, fits := strings.CutSuffix(server.Host+"/"+server.Repository(), "/"+chart.text("apiserver.image.repository")); fits {
			registry = prefix
		}
	}
	if registry == "" {
		return nil
	}
	set("global.imageRegistry", registry)
	set("extension.imageRegistry", registry)
	for _, part := range parts {
		wanted := ref.Parse(chartImage(chart, part))
		copied, found := pushedCopy(pushed, wanted)
		if found && copied.Host+"/"+copied.Repository() != wanted.Host+"/"+wanted.Repository() {
			set(part+".image.registry", copied.Host)
			set(part+".image.repository", copied.Repository())
		}
		// The list of extensions is released apart from the chart, so any of its tags will do.
		if part == "ksExtensionRepository" && wanted.Digest == "" {
			set(part+".image.tag", cmp.Or(copied.Tag, wanted.Tag))
		}
	}
	return settings
}

// pushedCopy finds an image among the pushed ones, whatever its host and namespace. It prefers the wanted tag.
func pushedCopy(pushed []ref.Ref, wanted ref.Ref) (best ref.Ref, found bool) {
	for _, name := range pushed {
		if name.Name == wanted.Name && (!found || best.Tag != wanted.Tag) {
			best, found = name, true
		}
	}
	return best, found
}

// readValues reads the whole chart, so that damage anywhere in it is noticed.
func readValues(name string) (values, error) {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil, cmp.Or(words.Cause(err), words.Errorf("it is not a regular file"))
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, words.Cause(err)
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return nil, words.Errorf("it is not a gzip file")
	}
	limited := &io.LimitedReader{R: unpacked, N: maxChart + 1}
	text, err := valuesIn(tar.NewReader(limited))
	if err == nil {
		_, err = io.Copy(io.Discard, limited)
	}
	var chart values
	switch {
	case limited.N == 0:
		return nil, words.Errorf("it unpacks to more than %s", words.Size(maxChart))
	case errors.Is(err, textfile.ErrTooLarge):
		return nil, words.Errorf("its values.yaml is larger than %s", words.Size(maxValues))
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, words.Errorf("the file is cut short")
	case err != nil:
		return nil, words.Errorf("the archive is damaged (%v)", err)
	case text == nil:
		return nil, words.Errorf("it has no values.yaml")
	case yaml.Unmarshal(text, &chart) != nil:
		return nil, words.Errorf("its values.yaml is not valid YAML")
	}
	return chart, nil
}

// valuesIn returns the chart's own values.yaml, and not that of a chart inside it.
func valuesIn(archive *tar.Reader) (text []byte, err error) {
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return text, nil
		}
		if err != nil {
			return nil, err
		}
		if _, inChart, _ := strings.Cut(path.Clean(header.Name), "/"); inChart == "values.yaml" {
			if text, err = textfile.ReadAll(archive, maxValues); err != nil {
				return nil, err
			}
		}
	}
}
