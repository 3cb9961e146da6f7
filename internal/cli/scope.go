package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/gather"
	"github.com/gapready/gapready/manifests"
)

// defaultProfile stands in when no installer is recognised.
const defaultProfile = "generic"

// scope is the flags that check and fix share: which nodes to judge, against what.
type scope struct {
	profile, iso               string
	packages, facts            []string
	nodeOnly, controller, deep bool
	node                       localNode
	fleet                      fleetFlags
	output                     output

	flags *pflag.FlagSet
}

func (s *scope) define(flags *pflag.FlagSet) {
	s.flags = flags
	flags.StringVar(&s.profile, "profile", "", "the installer, as a `NAME` or your own YAML file (default: detected from the bundle)")
	flags.StringVar(&s.iso, "iso", "", "use the image `FILE`, whatever the choice rule says")
	flags.StringArrayVar(&s.packages, "package", nil, "also want the package `NAME` (repeatable)")
	flags.BoolVar(&s.deep, "deep", false, "also hash every package, and check a sha256sum file beside the image")
	s.node.define(flags)
	flags.StringArrayVar(&s.facts, "facts", nil, "judge the nodes in `PATH`, a facts file or a folder of them, not this machine (repeatable)")
	s.fleet.define(flags)
	flags.BoolVar(&s.nodeOnly, "node-only", false, "there is no bundle here: report only on the node itself")
	flags.BoolVar(&s.controller, "controller", false, "this machine must be able to run Ansible")
	s.output.define(flags)
}

func (s *scope) remote() bool { return len(s.facts) > 0 || s.fleet.inventory != "" }

func (s *scope) validate(env *environment, args []string) error {
	switch {
	case len(s.facts) > 0 && s.fleet.inventory != "":
		return errors.New("--facts and -i are two ways to name the nodes; give one")
	case s.remote() && s.node != localNode{}:
		return errors.New("--root and --arch describe one node on this machine, so they cannot go with --facts or -i")
	case s.nodeOnly && len(args) > 0:
		return fmt.Errorf("--node-only looks at no bundle, but %s was named; --profile names the installer", args[0])
	case s.nodeOnly && (s.iso != "" || s.deep || len(s.packages) > 0):
		return errors.New("--iso, --package and --deep need a bundle, so they cannot go with --node-only")
	}
	for _, name := range s.packages {
		if strings.HasPrefix(name, "-") || strings.ContainsAny(name, " ,") || words.Printable(name) != name {
			return fmt.Errorf("--package takes one package name, not %q; repeat the flag for more", name)
		}
	}
	return s.output.validate(env)
}

// manifest returns the installer's manifest, and whether it was named or recognised. The bundle is empty with --node-only.
func (s *scope) manifest(bundle string) (*manifests.Manifest, bool, error) {
	if s.profile != "" {
		manifest, err := loadProfile(s.profile)
		return manifest, true, err
	}
	if bundle != "" {
		if manifest, err := gather.Recognise(bundle); manifest != nil || err != nil {
			return manifest, true, err
		}
	}
	manifest, err := loadProfile(defaultProfile)
	return manifest, false, err
}

func loadProfile(name string) (*manifests.Manifest, error) {
	var names []string
	for _, manifest := range manifests.Builtin() {
		if manifest.Name == name {
			return manifest, nil
		}
		names = append(names, manifest.Name)
	}
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(name, "./") {
		return nil, fmt.Errorf("unknown profile %q; give one of %s, or a YAML file", name, strings.Join(names, ", "))
	}
	var data []byte
	if err == nil {
		defer file.Close()
		data, err = textfile.ReadAll(file, textfile.MaxConfigSize)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the profile %s: %w", name, words.Cause(err))
	}
	return manifests.Parse(name, data)
}

// bundlePath returns the bundle's absolute path, or nothing with --node-only.
func (s *scope) bundlePath(args []string) (string, error) {
	if s.nodeOnly {
		return "", nil
	}
	path, err := filepath.Abs(append(args, ".")[0])
	if err != nil {
		return "", fmt.Errorf("cannot find the current folder: %w", err)
	}
	return path, gather.CheckBundle(path)
}

// fixArguments repeats this run as fix, with the flags that say what is judged and none that say what to do.
func (s *scope) fixArguments(env *environment, bundle string) []string {
	leftOut := []string{"iso", "format", "output", "dry-run", "deep", "mount", "extract", "netaddr", "disable-online", "clean"}
	args := []string{env.program, "fix"}
	if bundle != "" {
		args = append(args, bundle)
	}
	s.flags.Visit(func(flag *pflag.Flag) {
		for _, value := range valuesOf(flag) {
			switch {
			case slices.Contains(leftOut, flag.Name), flag.NoOptDefVal != "" && value != flag.NoOptDefVal:
			case flag.NoOptDefVal != "":
				args = append(args, "--"+flag.Name)
			default:
				args = append(args, "--"+flag.Name, value)
			}
		}
	})
	return args
}
