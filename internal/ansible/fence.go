package ansible

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/facts"
)

// The reasons why Find gives no program to run.
var (
	ErrNotFound = errors.New("not on the PATH")
	ErrInBundle = errors.New("it comes from the bundle, and gapready runs nothing from there")
)

// Fence is the folder of a bundle, whose programs, modules and settings must stay out of what we run.
// The zero Fence stands for no bundle.
type Fence string

// Holds reports whether the path, or what it leads to, belongs to the bundle.
func (f Fence) Holds(path string) bool {
	if f == "" {
		return false
	}
	beside := filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
	return slices.ContainsFunc([]string{beside, resolve(path)}, func(place string) bool {
		return facts.Within(place, resolve(string(f))) && !f.encloses(place)
	})
}

// encloses reports whether a place is the machine's or the user's own, and merely lies below the bundle:
// people unpack bundles straight into their home folder, and the default bundle is the working folder.
func (f Fence) encloses(place string) bool {
	own := []string{"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/local/bin", "/usr/local/sbin", "/etc/ansible"}
	if home, err := os.UserHomeDir(); err == nil {
		for _, name := range []string{".local", ".pyenv", ".ansible.cfg"} {
			own = append(own, filepath.Join(resolve(home), name))
		}
	}
	return slices.ContainsFunc(own, func(dir string) bool { return facts.Within(place, dir) && !facts.Within(resolve(string(f)), dir) })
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
		info, err := os.Stat(program)
		if !filepath.IsAbs(dir) || err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
			continue
		}
		if f.Holds(program) || slices.ContainsFunc(shebang(program), f.holdsAbsolute) {
			return program, ErrInBundle
		}
		return program, nil
	}
	return "", ErrNotFound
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
