// Package chart finds the container images of a Helm chart, by rendering its templates as Helm would.
package chart

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer/kubekey4/playbook"
	"github.com/gapready/gapready/internal/installer/kubekey4/render"
)

// MaxSize limits a chart, packed and unpacked.
const MaxSize = 32 << 20

const maxTime = time.Minute

// Chart is an unpacked chart.
type Chart struct {
	metadata struct {
		Name, Version, AppVersion string
	}
	values playbook.Vars
	files  files
}

// files has the text of each file by its path in the chart. Templates know it as .Files.
type files map[string]string

// Get returns the text of a file, or "".
func (f files) Get(name string) string { return f[name] }

// Read unpacks a chart's .tgz. An error says how it is damaged.
func Read(packed []byte) (*Chart, error) {
	c := &Chart{files: files{}}
	if err := c.unpack(packed); errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return nil, words.Errorf("it is cut short, at %d bytes", len(packed))
	} else if err != nil {
		return nil, words.Errorf("it cannot be unpacked: %w", err)
	}
	if err := yaml.Unmarshal([]byte(c.files["Chart.yaml"]), &c.metadata); err != nil || c.metadata.Name == "" {
		return nil, words.Errorf("it has no valid Chart.yaml")
	}
	if err := yaml.Unmarshal([]byte(c.files["values.yaml"]), &c.values); err != nil {
		return nil, words.Errorf("its values.yaml is not valid: %w", err)
	}
	return c, nil
}

func (c *Chart) unpack(packed []byte) error {
	stream, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	unpacked, err := textfile.ReadAll(stream, MaxSize)
	if err != nil {
		return err
	}
	archive := tar.NewReader(bytes.NewReader(unpacked))
	for left := int64(MaxSize); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		data, err := textfile.ReadAll(archive, left) // a sparse file is larger than its part of the archive
		if err != nil {
			return err
		}
		left -= int64(len(data))
		if _, name, inFolder := strings.Cut(header.Name, "/"); inFolder && header.Typeflag == tar.TypeReg {
			c.files[name] = strings.TrimPrefix(string(data), "\ufeff")
		}
	}
}

// Values reads a file of values, as Helm's -f does.
func Values(text string) (values playbook.Vars, err error) {
	err = yaml.Unmarshal([]byte(text), &values)
	return values, err
}

// apiVersions is .Capabilities.APIVersions of a new cluster.
type apiVersions struct{}

// Has reports whether the cluster serves an API group. A new one has only Kubernetes' own stable groups.
func (apiVersions) Has(version string) bool {
	group, _, _ := strings.Cut(version, "/")
	return !strings.Contains(version, "beta") && (!strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io"))
}

// Render returns the objects that Helm would install on a new cluster, with values laid over the chart's own.
// An error does not mean that Helm would fail.
func (c *Chart) Render(ctx context.Context, kubernetes string, values playbook.Vars) ([]Object, error) {
	ctx, cancel := context.WithTimeout(ctx, maxTime)
	defer cancel()
	engine := render.New(ctx, helmFunctions)
	var templates []string
	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		switch {
		case strings.HasPrefix(name, "charts/"):
			return nil, words.Errorf("it holds other charts")
		case !strings.HasPrefix(name, "templates/") || path.Base(name) == "NOTES.txt":
		case strings.HasPrefix(path.Base(name), "_"):
			if err := engine.Define(c.files[name]); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		default:
			templates = append(templates, name)
		}
	}
	vars := c.variables(kubernetes, values)
	var objects []Object
	for _, name := range templates {
		text, _, err := engine.Render(c.files[name], vars)
		var found []Object
		if err == nil {
			found, err = Objects(strings.ReplaceAll(text, "<no value>", ""))
		}
		if err != nil && !isInert(c.files[name]) {
			return nil, words.Errorf("%s cannot be rendered", name) // the error may quote a password among the values
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

// isInert reports whether a template has only settings and certificates, which start no container.
func isInert(text string) bool {
	kinds := strings.Count(text, "\nkind: ")
	return kinds > 0 && kinds == strings.Count(text, "\nkind: ConfigMap\n")+strings.Count(text, "\nkind: Secret\n")
}

func (c *Chart) variables(kubernetes string, values playbook.Vars) playbook.Vars {
	_, minor, _ := strings.Cut(kubernetes, ".")
	minor, _, _ = strings.Cut(minor, ".")
	return playbook.Vars{
		"Values": playbook.Merge(c.values, values),
		"Files":  c.files,
		"Chart":  playbook.Vars{"Name": c.metadata.Name, "Version": c.metadata.Version, "AppVersion": c.metadata.AppVersion},
		"Release": playbook.Vars{
			"Name": c.metadata.Name, "Namespace": "kube-system", "Service": "Helm", "Revision": 1, "IsInstall": true, "IsUpgrade": false,
		},
		"Capabilities": playbook.Vars{
			"KubeVersion": playbook.Vars{"Version": kubernetes, "GitVersion": kubernetes, "Major": "1", "Minor": minor},
			"APIVersions": apiVersions{},
		},
	}
}

// helmFunctions are those that Helm has besides sprig's, or in another form than KubeKey.
var helmFunctions = template.FuncMap{
	"lookup": func(_, _, _, _ string) playbook.Vars { return playbook.Vars{} },
	"required": func(message string, value any) (any, error) {
		if value == nil || value == "" {
			return nil, errors.New(message)
		}
		return value, nil
	},
	"fromYaml": func(text string) playbook.Vars {
		values := playbook.Vars{}
		_ = yaml.Unmarshal([]byte(text), &values) // Helm goes on too
		return values
	},
	"fromYamlArray": func(text string) (items []any) {
		_ = yaml.Unmarshal([]byte(text), &items) // Helm goes on too
		return items
	},
}
