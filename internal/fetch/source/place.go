package source

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/arch"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/repo"
	"github.com/gapready/gapready/internal/rpm/yumconf"
	"github.com/gapready/gapready/iso"
	"github.com/gapready/gapready/osdetect"
)

// place is where one repository is said to be.
type place struct {
	sources.Remote
	label string
	// files is set in place of an address for a repository in a folder or an ISO.
	files fs.FS
	// bare marks an address that was given alone, which apt takes for a flat repository.
	bare bool
}

// places returns those that may be for the system.
func (r *Reader) places(from []string, system System) ([]place, error) {
	lists := sources.Reader{Manager: system.Manager, Vars: r.yumVars(system)}
	var all []place
	for _, source := range from {
		places, err := r.placesOf(source, lists, system.Family)
		if err != nil {
			return nil, words.Errorf("cannot use the source %s: %w", web.Redact(source), words.Cause(err))
		}
		all = append(all, places...)
	}
	return all, nil
}

// placesOf returns nothing for a source of another family.
func (r *Reader) placesOf(source string, lists sources.Reader, family osdetect.Family) ([]place, error) {
	location, isAddress := sources.Locate(source)
	extension := strings.ToLower(filepath.Ext(source))
	switch {
	case strings.HasPrefix(source, "deb "):
		if family != osdetect.Debian {
			return nil, nil
		}
		return listed(lists, "line.list", []byte(source))
	case isAddress && location.Scheme == "file" && !filepath.IsAbs(source):
		return r.placesOf(location.Path, lists, family)
	case strings.Contains(source, "://"):
		address := lists.Vars.Expand(source)
		bare := sources.Remote{Addresses: []string{address}, Suite: "./"}
		return []place{{Remote: bare, label: web.Redact(address), bare: true}}, nil
	case slices.Contains([]string{".repo", ".list", ".sources"}, extension) && rootfs.IsFile(source):
		isForYum := extension == ".repo"
		if isForYum != (family == osdetect.RPM) {
			return nil, nil
		}
		data, err := readLocal(source)
		if err != nil {
			return nil, err
		}
		return listed(lists, strings.ToLower(source), data)
	}
	return r.placesIn(source, family)
}

// listed returns the places in a source list.
func listed(lists sources.Reader, name string, data []byte) ([]place, error) {
	repositories, err := lists.Remotes(name, data)
	var places []place
	for _, repository := range repositories {
		addresses := slices.Concat(repository.Addresses, repository.MirrorLists)
		if len(addresses) == 0 || strings.HasPrefix(addresses[0], "cdrom:") {
			continue
		}
		label := web.Redact(strings.TrimSpace(addresses[0] + " " + repository.Suite))
		if repository.User != "" {
			repository.Addresses = withUser(repository.Addresses, url.UserPassword(repository.User, repository.Password))
		}
		places = append(places, place{Remote: repository, label: label})
	}
	return places, err
}

func withUser(addresses []string, user *url.Userinfo) []string {
	var changed []string
	for _, address := range addresses {
		if parsed, err := web.Parse(address); err == nil {
			parsed.User = user
			address = parsed.String()
		}
		changed = append(changed, address)
	}
	return changed
}

// placesIn finds the repositories in a folder or an ISO.
func (r *Reader) placesIn(source string, family osdetect.Family) ([]place, error) {
	files, err := r.Open(source)
	if err != nil {
		return nil, err
	}
	info, err := repo.Probe(files)
	if errors.Is(err, repo.ErrNoRepository) {
		return nil, words.Errorf("%w; `gapready pack` makes an ISO with an index from package files", err)
	}
	if err != nil || info.Family != family {
		return nil, err
	}
	var places []place
	for _, found := range info.Sources {
		below, err := fs.Sub(files, found.Dir)
		if err != nil {
			return nil, err
		}
		repository := sources.Remote{Suite: found.Suite, Components: found.Components}
		places = append(places, place{Remote: repository, label: path.Join(source, found.Dir), files: below})
	}
	return places, nil
}

// Open returns the files of a folder or an ISO, which stay open until the reader is closed.
func (r *Reader) Open(name string) (fs.FS, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return os.DirFS(name), nil
	}
	image, err := iso.Open(name)
	if err != nil {
		return nil, err
	}
	r.opened = append(r.opened, image)
	return image, nil
}

// ownLists returns the paths of this machine's source lists, if it is of the nodes' series and arch.
func (r *Reader) ownLists(system System) ([]string, error) {
	own, err := osdetect.Detect(rootfs.Root(r.Machine))
	if err != nil || own.ID != system.ID || own.Series != system.Series || cmp.Or(own.Arch, system.Arch) != system.Arch {
		return nil, nil //nolint:nilerr // a machine that cannot be told is of another system
	}
	lists := sources.Reader{Manager: system.Manager}
	var found []string
	dir := sources.RepoDir
	if system.Family == osdetect.Debian {
		dir = sources.ListDir
		if main := filepath.Join(r.Machine, sources.MainList); rootfs.IsFile(main) {
			found = append(found, main)
		}
	}
	names, err := r.filesIn(dir)
	for _, name := range names {
		if lists.Reads(filepath.Base(name)) {
			found = append(found, name)
		}
	}
	return found, err
}

// filesIn lists a folder of this machine, which need not exist.
func (r *Reader) filesIn(dir string) ([]string, error) {
	dir = filepath.Join(r.Machine, dir)
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, words.Errorf("cannot read %s: %w", dir, words.Cause(err))
	}
	var names []string
	for _, entry := range entries {
		if name := filepath.Join(dir, entry.Name()); rootfs.IsFile(name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// yumVars are this machine's own, such as Rocky's contentdir, with the nodes' series and architecture.
func (r *Reader) yumVars(system System) yumconf.Vars {
	vars := yumconf.Vars{}
	for _, dir := range []string{"/etc/yum/vars", "/etc/dnf/vars"} {
		names, _ := r.filesIn(dir) // a variable that stays unset is reported where it is used
		for _, name := range names {
			if data, err := readLocal(name); err == nil {
				value, _, _ := strings.Cut(string(data), "\n")
				vars[filepath.Base(name)] = strings.TrimSpace(value)
			}
		}
	}
	vars["releasever"] = releasever(system)
	vars["releasever_major"], vars["releasever_minor"], _ = strings.Cut(vars["releasever"], ".")
	named, _ := arch.Named(system.Arch)
	vars["basearch"] = cmp.Or(named.RPM, system.Arch)
	vars["arch"] = cmp.Or(named.Machine, system.Arch)
	return vars
}

// releasever is the value that the nodes' own manager has. Without their packages it is the usual one of the series.
func releasever(system System) string {
	if own := yumconf.Releasever(system.Manager, system.Installed); own != "" {
		return own
	}
	switch system.ID {
	case "openEuler":
		return eulerRelease(system.Series, "LTS", "_")
	case "kylin":
		major, _, _ := strings.Cut(strings.TrimPrefix(system.Series, "V"), " ")
		return major
	}
	return system.Series
}

func readLocal(name string) ([]byte, error) {
	file, err := rootfs.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return textfile.ReadAll(file, textfile.MaxConfigSize)
}
