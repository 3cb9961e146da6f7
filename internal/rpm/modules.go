package rpm

import (
	"bytes"
	"errors"
	"io"

	"gopkg.in/yaml.v3"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/deps"
)

// MaxModulesSize bounds module metadata. Every build that RHEL 8 ever had comes to about 10 MiB.
const MaxModulesSize = 64 << 20

type moduleDocument struct {
	Document string
	Data     struct {
		Name, Module, Stream string
		Version              uint64
		Dependencies         []struct{ Requires map[string][]string }
		Artifacts            struct{ RPMs []string }
		Demodularized        struct{ RPMs []string }
	}
}

// ReadModules reads modules.yaml.
func ReadModules(r io.Reader) (deps.Modules, error) {
	modules := deps.Modules{Defaults: map[string]string{}}
	text, err := textfile.ReadAll(r, MaxModulesSize)
	if err != nil {
		return modules, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document moduleDocument
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return modules, nil
		}
		if err != nil {
			return modules, err
		}
		data := document.Data
		switch document.Document {
		case "modulemd-defaults":
			if data.Stream != "" {
				modules.Defaults[data.Module] = data.Stream
			}
		case "modulemd":
			build := deps.ModuleBuild{
				Name: data.Name, Stream: data.Stream, Version: data.Version,
				Artifacts: data.Artifacts.RPMs, Demodularized: data.Demodularized.RPMs,
			}
			for _, alternative := range data.Dependencies {
				build.Requires = append(build.Requires, alternative.Requires)
			}
			modules.Builds = append(modules.Builds, build)
		}
	}
}
