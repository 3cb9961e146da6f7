package manifests

import (
	"cmp"
	"embed"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/strictyaml"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/osdetect"
)

// schema is the newest manifest format that Parse reads.
const schema = 1

//go:embed installers/*.yaml
var installers embed.FS

// Builtin returns the manifests that come with gapready, by name.
// Each is a copy, but its lists are shared: replace one to change it.
func Builtin() []*Manifest {
	var copies []*Manifest
	for _, manifest := range parseBuiltin() {
		copies = append(copies, new(*manifest))
	}
	return copies
}

var parseBuiltin = sync.OnceValue(func() []*Manifest {
	entries, err := installers.ReadDir("installers")
	mustBeEmbedded(err)
	// Every run waits for this.
	return parallel.Map(parallel.Cores(), entries, func(entry fs.DirEntry) *Manifest {
		data, err := installers.ReadFile("installers/" + entry.Name())
		mustBeEmbedded(err)
		manifest, err := Parse(entry.Name(), data)
		mustBeEmbedded(err)
		return manifest
	})
})

// mustBeEmbedded guards files that are part of the binary, where an error is a fault in the build.
func mustBeEmbedded(err error) {
	if err != nil {
		panic(err)
	}
}

// Parse reads a manifest. An error starts with the file name, the line and the key.
func Parse(file string, data []byte) (*Manifest, error) {
	var manifest Manifest
	if err := strictyaml.Decode(file, data, &manifest, checks()); err != nil {
		return nil, withUpgradeStep(err)
	}
	manifest.Title = cmp.Or(manifest.Title, manifest.Name)
	return &manifest, nil
}

// withUpgradeStep says what to do about a block that profiles had before version 0.3.0.
func withUpgradeStep(err error) error {
	unknown, isUnknown := errors.AsType[*strictyaml.UnknownKeyError](err)
	if !isUnknown || unknown.Key != "install" && unknown.Key != "playbooks" {
		return err
	}
	return words.Errorf("%w\nDelete the block %s: since version 0.3.0 gapready asks the installer itself. Keep the `name` of the built-in profile that yours is a copy of, or name that profile with --profile", err, unknown.Key)
}

var (
	namePattern    = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]*$`)
	packagePattern = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9._+:()/-]*$`)
)

func checks() strictyaml.Checks {
	return strictyaml.Checks{
		"schema":         checkSchema,
		"name":           checkName,
		"package":        checkPackage,
		"line":           checkLine,
		"sources":        oneOf("used", "replaced"),
		"basis":          oneOf("source", "logs", "inferred"),
		"use":            oneOf("used", "unused"),
		"family":         oneOf(string(osdetect.RPM), string(osdetect.Debian)),
		"arch":           checkArch,
		"bundle-path":    checkBundlePath,
		"bundle-pattern": checkBundlePattern,
		"node-path":      checkNodePath,
		"port":           checkPort,
		"template":       checkTemplate,
		"release":        checkRelease,
		"condition":      checkCondition,
	}
}

func checkSchema(value string) error {
	number, err := strconv.Atoi(value)
	if err == nil && number > schema {
		return words.Errorf("schema %d needs a newer gapready; this one reads schema %d", number, schema)
	}
	return oneOf(strconv.Itoa(schema))(value)
}

func checkName(value string) error {
	if !namePattern.MatchString(value) {
		return words.Errorf("expected a name of letters, digits, dots and dashes, found %q", value)
	}
	return nil
}

func checkPackage(value string) error {
	if !packagePattern.MatchString(value) {
		return words.Errorf("expected one package name, found %q", value)
	}
	return nil
}

func oneOf(allowed ...string) func(string) error {
	return func(value string) error {
		if !slices.Contains(allowed, value) {
			return words.Errorf("expected %s, found %q", alternatives(allowed), value)
		}
		return nil
	}
}

// alternatives is "a or b or c".
func alternatives(names []string) string {
	if len(names) == 1 {
		return names[0]
	}
	return words.Sprintf("%s or %s", names[0], alternatives(names[1:]))
}

func checkPort(value string) error {
	number, err := strconv.ParseUint(value, 10, 16)
	if err != nil || number == 0 {
		return words.Errorf("expected a port number, found %q", value)
	}
	return nil
}

func checkLine(value string) error {
	if value == "" || words.Printable(value) != value {
		return words.Errorf("expected one line of text, found %q", value)
	}
	return nil
}

func checkArch(value string) error {
	if _, known := osdetect.Arch(value); !known {
		return words.Errorf("expected an arch such as amd64 or arm64, found %q", value)
	}
	return nil
}

func checkBundlePath(value string) error {
	if !fs.ValidPath(strings.TrimSuffix(strings.TrimPrefix(value, "./"), "/")) {
		return words.Errorf("expected a relative path that stays inside the bundle, found %q", value)
	}
	if strings.Contains(value, `\`) {
		return words.Errorf("expected / between folders, found %q", value)
	}
	return checkLine(value)
}

func checkBundlePattern(value string) error {
	if _, err := path.Match(value, ""); err != nil {
		return words.Errorf("%w: %q", err, value)
	}
	return checkBundlePath(value)
}

func checkNodePath(value string) error {
	if !path.IsAbs(value) || path.Clean(value) != value || value == "/" {
		return words.Errorf("expected an absolute path below /, found %q", value)
	}
	return checkLine(value)
}
