package state

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/gapready/gapready/internal/base/secret"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

// programTimeout is how long an installed program may take to print its version or its settings.
const programTimeout = 30 * time.Second

var versionPattern = regexp.MustCompile(`\d+\.\d+\.\d+\S*\b`)

// FindProgram returns the path of a program in the folders that sudo searches, or "" if it is not installed.
func FindProgram(exists func(path string) bool, name string) string {
	for _, folder := range []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"} {
		if file := path.Join(folder, name); exists(file) {
			return file
		}
	}
	return ""
}

func (r *reader) exists(name string) bool {
	_, err := r.root.Stat(name)
	return err == nil
}

// output runs an installed program. What it prints on failure is left out, since it may quote a password.
func (r *reader) output(ctx context.Context, name string, arguments ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, programTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, r.here(FindProgram(r.exists, name)), arguments...)
	command.WaitDelay = time.Second
	printed, err := command.Output()
	if err != nil {
		return nil, words.Errorf("`%s` failed: %w", words.Command(append([]string{name}, arguments...)...), err)
	}
	return printed, nil
}

func (r *reader) kubeletVersion(ctx context.Context) string {
	printed, _ := r.output(ctx, "kubelet", "--version") // the rule that needs the version reports it as unknown
	return strings.TrimSpace(strings.TrimPrefix(string(printed), "Kubernetes "))
}

func (r *reader) runtimes(ctx context.Context) (found []facts.Runtime) {
	for _, kind := range []struct {
		name, daemon, socket string
		readSettings         func(context.Context, *facts.Runtime, []string) error
	}{
		{"containerd", "containerd", "/run/containerd/containerd.sock", r.readContainerd},
		{"docker", "dockerd", "/var/run/docker.sock", r.readDocker},
	} {
		if FindProgram(r.exists, kind.name) == "" {
			continue
		}
		process := r.processOf(kind.daemon)
		runtime := facts.Runtime{Name: kind.name, Running: r.exists(kind.socket), Proxy: proxyIn(r.processList(process, "environ"))}
		var err error
		// Where Docker does not run, "docker" is often a script for another program.
		if runtime.Running || kind.name != "docker" {
			var printed []byte
			printed, err = r.output(ctx, kind.name, "--version")
			runtime.Version = string(versionPattern.Find(printed))
		}
		if err == nil && runtime.Running {
			err = kind.readSettings(ctx, &runtime, r.processList(process, "cmdline"))
		}
		if err != nil {
			runtime.Unread = err.Error()
		}
		found = append(found, runtime)
	}
	return found
}

// flagValues returns each value of a flag on a command line.
func flagValues(arguments []string, names ...string) (values []string) {
	for i, argument := range arguments {
		name, value, hasValue := strings.Cut(argument, "=")
		switch {
		case !slices.Contains(names, name):
		case hasValue:
			values = append(values, value)
		case i+1 < len(arguments):
			values = append(values, arguments[i+1])
		}
	}
	return values
}

// containerdCRI has the settings of the CRI plugin. containerd 2 spreads them over two plugins.
type containerdCRI struct {
	SandboxImage string                   `toml:"sandbox_image"`
	PinnedImages struct{ Sandbox string } `toml:"pinned_images"`
	Containerd   struct {
		Runtimes map[string]struct{ Options struct{ SystemdCgroup bool } }
	}
	Registry struct {
		ConfigPath string `toml:"config_path"`
		Mirrors    map[string]struct{ Endpoint []string }
		Configs    map[string]struct {
			Auth struct{ Username, Password string }
			TLS  struct {
				SkipVerify bool   `toml:"insecure_skip_verify"`
				CAFile     string `toml:"ca_file"`
				CertFile   string `toml:"cert_file"`
				KeyFile    string `toml:"key_file"`
			}
		}
	}
}

// readContainerd has containerd print its settings, with its defaults and imports filled in.
func (r *reader) readContainerd(ctx context.Context, runtime *facts.Runtime, arguments []string) error {
	runtime.ConfigFile = cmp.Or(cmp.Or(flagValues(arguments, "--config", "-c")...), "/etc/containerd/config.toml")
	command := []string{"config", "dump"}
	if r.exists(runtime.ConfigFile) {
		command = append([]string{"--config", r.here(runtime.ConfigFile)}, command...)
	}
	printed, err := r.output(ctx, "containerd", command...)
	if err != nil {
		return err
	}
	if err := parseContainerd(printed, runtime); err != nil {
		return err
	}
	for _, folder := range runtime.CertFolders {
		for _, host := range r.files.List(folder) {
			if r.exists(host + "/hosts.toml") {
				runtime.HostFiles = append(runtime.HostFiles, path.Base(host))
			}
		}
	}
	// The names of the images stand as plain text in the database.
	database, _ := os.ReadFile(r.here(path.Join(runtime.DataFolder, "io.containerd.metadata.v1.bolt/meta.db")))
	runtime.HasPauseImage = runtime.PauseImage != "" && bytes.Contains(database, []byte(runtime.PauseImage))
	return nil
}

func parseContainerd(dump []byte, runtime *facts.Runtime) error {
	var config struct {
		Root     string
		Disabled []string `toml:"disabled_plugins"`
		Plugins  struct {
			V1      containerdCRI `toml:"io.containerd.grpc.v1.cri"`
			Images  containerdCRI `toml:"io.containerd.cri.v1.images"`
			Runtime containerdCRI `toml:"io.containerd.cri.v1.runtime"`
		}
	}
	if toml.Unmarshal(dump, &config) != nil {
		return words.Errorf("`containerd config dump` printed settings in an unknown format")
	}
	runtime.DataFolder = config.Root
	runtime.CRIDisabled = slices.ContainsFunc(config.Disabled, func(plugin string) bool { return slices.Contains(strings.Split(plugin, "."), "cri") })
	runtime.Mirrors, runtime.Registries = map[string][]string{}, map[string]facts.RuntimeRegistry{}
	for _, cri := range []containerdCRI{config.Plugins.V1, config.Plugins.Images, config.Plugins.Runtime} {
		runtime.PauseImage = cmp.Or(cri.PinnedImages.Sandbox, cri.SandboxImage, runtime.PauseImage)
		runtime.SystemdCgroup = runtime.SystemdCgroup || cri.Containerd.Runtimes["runc"].Options.SystemdCgroup
		if cri.Registry.ConfigPath != "" {
			runtime.CertFolders = strings.Split(cri.Registry.ConfigPath, ":")
		}
		for host, mirror := range cri.Registry.Mirrors {
			runtime.Mirrors[host] = withoutLogins(mirror.Endpoint)
		}
		for host, c := range cri.Registry.Configs {
			runtime.Registries[host] = facts.RuntimeRegistry{
				SkipVerify: c.TLS.SkipVerify, CAFile: c.TLS.CAFile, CertFile: c.TLS.CertFile, KeyFile: c.TLS.KeyFile,
				User: c.Auth.Username, Password: secret.Text(c.Auth.Password),
			}
		}
	}
	return nil
}

// readDocker joins the daemon's file and its flags. Docker refuses to start with a setting in both.
func (r *reader) readDocker(_ context.Context, runtime *facts.Runtime, arguments []string) error {
	runtime.ConfigFile = cmp.Or(cmp.Or(flagValues(arguments, "--config-file")...), "/etc/docker/daemon.json")
	var config struct {
		DataRoot string   `json:"data-root"`
		ExecOpts []string `json:"exec-opts"`
		Insecure []string `json:"insecure-registries"`
		Mirrors  []string `json:"registry-mirrors"`
	}
	text := r.files.Text(runtime.ConfigFile)
	if strings.TrimSpace(text) != "" && json.Unmarshal([]byte(text), &config) != nil {
		return words.Errorf("%s is not the JSON that Docker expects", runtime.ConfigFile)
	}
	runtime.DataFolder = cmp.Or(config.DataRoot, cmp.Or(flagValues(arguments, "--data-root")...), "/var/lib/docker")
	runtime.CertFolders = []string{"/etc/docker/certs.d"}
	runtime.Insecure = slices.Concat(config.Insecure, flagValues(arguments, "--insecure-registry"))
	if mirrors := slices.Concat(config.Mirrors, flagValues(arguments, "--registry-mirror")); len(mirrors) > 0 {
		runtime.Mirrors = map[string][]string{"docker.io": withoutLogins(mirrors)}
	}
	_, isV1 := r.cgroups()
	runtime.SystemdCgroup = !isV1
	for _, option := range append(config.ExecOpts, flagValues(arguments, "--exec-opt")...) {
		if driver, found := strings.CutPrefix(option, "native.cgroupdriver="); found {
			runtime.SystemdCgroup = driver == "systemd"
		}
	}
	return nil
}

// withoutLogins drops the user and password from each URL, and drops a URL that cannot be read.
func withoutLogins(addresses []string) (plain []string) {
	for _, address := range addresses {
		if !strings.Contains(address, "@") {
			plain = append(plain, address)
		} else if parsed, err := url.Parse(address); err == nil && parsed.User != nil {
			parsed.User = nil
			plain = append(plain, parsed.String())
		}
	}
	return plain
}
