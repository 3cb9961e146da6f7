package ansible

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

// The reasons why Find gives no program to run.
const (
	ErrNotFound = words.Error("not on the PATH")
	ErrInBundle = words.Error("it comes from the bundle, and gapready runs nothing from there")
)

// Fence is the folder of a bundle, whose programs, modules and settings must stay out of what we run.
// The zero Fence stands for no bundle.
type Fence string

// Holds reports whether the path, or what it leads to, belongs to the bundle.
func (f Fence) Holds(path string) bool {
	if f == "" {
		return false
	}
	// The path may be a link that lies in the bundle and leads out of it, or the reverse.
	link := filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
	return f.owns(link) || f.owns(resolve(path))
}

// owns reports whether a resolved path is the bundle's. A system or user folder that merely lies below the bundle is not:
// people unpack bundles straight into their home folder, and the default bundle is the working folder.
func (f Fence) owns(path string) bool {
	bundle := resolve(string(f))
	for _, dir := range systemAndUserPaths() {
		if facts.Within(path, dir) && !facts.Within(bundle, dir) {
			return false
		}
	}
	return facts.Within(path, bundle)
}

// systemAndUserPaths are where a machine and its user keep their own programs and Ansible settings.
func systemAndUserPaths() []string {
	paths := []string{"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/local/bin", "/usr/local/sbin", "/etc/ansible"}
	if home, err := os.UserHomeDir(); err == nil {
		for _, name := range []string{".local", ".pyenv", ".ansible.cfg"} {
			paths = append(paths, filepath.Join(resolve(home), name))
		}
	}
	return paths
}

// Find returns the program that a shell would run by that name, with its links unresolved, since they
// select a virtual environment. It does not pass over one from the bundle: the next is not what the installer gets.
func (f Fence) Find(name string) (string, error) {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	if filepath.IsAbs(name) {
		dirs = []string{"/"}
	}
	for _, dir := range dirs {
		program := filepath.Join(dir, name)
		if !filepath.IsAbs(dir) || !isExecutable(program) {
			continue
		}
		if f.Holds(program) || slices.ContainsFunc(shebang(program), f.holdsAbsolute) {
			return program, ErrInBundle
		}
		return program, nil
	}
	return "", ErrNotFound
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

func (f Fence) holdsAbsolute(path string) bool { return filepath.IsAbs(path) && f.Holds(path) }

// environ is our environment for a child. Its search paths lose what is relative or in the bundle.
func (f Fence) environ() []string {
	env := os.Environ()
	for _, name := range []string{"PATH", "PYTHONPATH", "LD_LIBRARY_PATH"} {
		env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
		dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv(name)), func(dir string) bool {
			return !filepath.IsAbs(dir) || f.Holds(dir)
		})
		if len(dirs) > 0 {
			env = append(env, name+"="+strings.Join(dirs, ":"))
		}
	}
	return append(env, "PYTHONDONTWRITEBYTECODE=1", "LC_ALL="+utf8Locale())
}

// utf8Locale names a locale that Ansible 2.14 and later accept. CentOS 7 has no C.UTF-8.
func utf8Locale() string {
	if found, _ := filepath.Glob("/usr/lib/locale/C.[uU][tT][fF]*8"); len(found) > 0 {
		return "C.UTF-8"
	}
	return "en_US.UTF-8"
}

// shebang returns the words of a script's "#!" line.
func shebang(program string) []string {
	file, err := rootfs.Open(program)
	if err != nil {
		return nil
	}
	defer file.Close()
	line, _ := bufio.NewReader(io.LimitReader(file, 4096)).ReadString('\n')
	if rest, isScript := strings.CutPrefix(line, "#!"); isScript {
		return strings.Fields(rest)
	}
	return nil
}

// resolve follows the links of a path as far as it exists.
func resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := rootfs.Live.Resolve(path); err == nil {
		return resolved
	}
	return path
}
