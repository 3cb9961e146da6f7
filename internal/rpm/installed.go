// Package rpm reads yum metadata and asks rpm for the installed packages.
package rpm

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/optional"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/osdetect"
)

// QueryTimeout bounds the query. rpm waits for ever on a stale Berkeley DB lock.
const QueryTimeout = 2 * time.Minute

// queryFormat uses only what rpm 4.11 has. The first letter of a line says what it holds.
const queryFormat = `N%{NAME}\t%|EPOCH?{%{EPOCH}}:{0}|\t%{VERSION}\t%{RELEASE}\t%|ARCH?{%{ARCH}}:{}|\t%|SOURCERPM?{%{SOURCERPM}}:{}|\n` +
	`[P%{PROVIDENAME}\t%{PROVIDEFLAGS}\t%{PROVIDEVERSION}\n]` +
	`[R%{REQUIRENAME}\t%{REQUIREFLAGS}\t%{REQUIREVERSION}\n]` +
	`[C%{CONFLICTNAME}\t%{CONFLICTFLAGS}\t%{CONFLICTVERSION}\n]` +
	`[O%{OBSOLETENAME}\t%{OBSOLETEFLAGS}\t%{OBSOLETEVERSION}\n]` +
	`[%{FILENAMES}\n]`

// listLetters start the lines of provides, requires, conflicts and obsoletes, in the order of those lists.
const listLetters = "PRCO"

const errNoDatabase = words.Error("there is no rpm database in /var/lib/rpm or /usr/lib/sysimage/rpm")

// findDatabase returns the node's path of the main file of its database.
func findDatabase(root rootfs.Root) (string, error) {
	var failure error
	files := optional.KeepFirst(root, &failure)
	for _, dir := range []string{"/usr/lib/sysimage/rpm", "/var/lib/rpm", "/usr/share/rpm"} {
		for _, name := range []string{"rpmdb.sqlite", "Packages.db", "Packages"} {
			if files.HasContent(path.Join(dir, name)) {
				return path.Join(dir, name), failure
			}
		}
	}
	return "", cmp.Or[error](failure, errNoDatabase)
}

// ReadInstalled asks rpm for the node's packages, and reads the settings of yum or dnf.
func ReadInstalled(ctx context.Context, root rootfs.Root) (*deps.Installed, error) {
	database, err := findDatabase(root)
	if err != nil {
		return nil, err
	}
	var packages []*deps.Package
	answer, err := ask(ctx, root, database, "-qa", "--qf", queryFormat)
	if err == nil {
		packages, err = parseQuery(answer)
	}
	if err != nil {
		return nil, words.Errorf("cannot list the packages in %s: %w", path.Dir(database), err)
	}
	settings, err := readSettings(root, deps.ManagerOf(packages), packages)
	if err != nil {
		return nil, err
	}
	return deps.NewInstalled(osdetect.RPM, packages, settings)
}

// ImportedKeys returns the signing keys that the node's rpm trusts, as text.
func ImportedKeys(ctx context.Context, root rootfs.Root) ([]byte, error) {
	database, err := findDatabase(root)
	if err != nil {
		return nil, err
	}
	answer, err := ask(ctx, root, database, "-qa", "gpg-pubkey", "--qf", `%{DESCRIPTION}\n`)
	if err != nil {
		return nil, words.Errorf("cannot list the keys in %s: %w", path.Dir(database), err)
	}
	return answer.Bytes(), nil
}

// ask runs a query, under --root on a copy: even a query writes to the database's folder.
func ask(ctx context.Context, root rootfs.Root, database string, args ...string) (*bytes.Buffer, error) {
	if root == rootfs.Live {
		return query(ctx, path.Dir(database), args)
	}
	copied, err := os.MkdirTemp("", "gapready-rpmdb-")
	if err == nil {
		defer os.RemoveAll(copied)
		err = copyDatabase(root, database, copied)
	}
	if err != nil {
		return nil, words.Errorf("cannot copy the rpm database %s: %w", database, err)
	}
	return query(ctx, copied, args)
}

func copyDatabase(root rootfs.Root, database, to string) error {
	if err := copyFile(root, database, to); err != nil {
		return err
	}
	// SQLite's newest changes are in its log.
	if err := copyFile(root, database+"-wal", to); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

func copyFile(root rootfs.Root, name, dir string) error {
	from, err := root.Open(name)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.Create(filepath.Join(dir, path.Base(name)))
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

func query(ctx context.Context, dir string, args []string) (*bytes.Buffer, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, QueryTimeout, words.Errorf("rpm did not answer within %s", QueryTimeout))
	defer cancel()
	cmd := exec.CommandContext(ctx, "rpm", append([]string{"--dbpath", dir, "--nodigest", "--nosignature"}, args...)...)
	cmd.Env = append(os.Environ(), "LC_ALL=C")
	cmd.WaitDelay = time.Second
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	err := cmd.Run()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if errors.Is(err, exec.ErrNotFound) {
		return nil, words.Errorf("there is no rpm program on this machine")
	}
	// With a damaged database rpm lists what it can and may still exit with status 0.
	for line := range strings.Lines(stderr.String()) {
		if strings.HasPrefix(line, "error:") {
			return nil, words.Errorf("rpm says %q", strings.TrimSpace(line))
		}
	}
	if err != nil {
		return nil, words.Errorf("rpm failed: %w", words.Cause(err))
	}
	return &stdout, nil
}

func parseQuery(r io.Reader) ([]*deps.Package, error) {
	var packages []*deps.Package
	var b builder
	flush := func() {
		if p := b.finish(); p.Arch != "" { // signing keys are listed as packages without one
			packages = append(packages, p)
		}
	}
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, MaxElementSize)
	for lines.Scan() {
		line := lines.Bytes()
		if bytes.HasPrefix(line, []byte("/")) {
			b.addFile(line)
			continue
		}
		first, rest, _ := bytes.Cut(line, []byte("\t"))
		second, rest, complete := bytes.Cut(rest, []byte("\t"))
		if !complete || len(first) < 2 {
			continue // the tail of a file name with a line break in it
		}
		kind, name := first[0], first[1:]
		if list := strings.IndexByte(listLetters, kind); list >= 0 {
			flags, _ := strconv.ParseUint(string(second), 10, 32)
			b.addRelation(list, name, operatorOfFlags(flags), nil, rest, nil)
			continue
		}
		if columns := bytes.Split(rest, []byte("\t")); kind == 'N' && len(columns) == 4 {
			flush()
			b.pkg.Name = string(name)
			b.pkg.Version = string(appendVersion(nil, second, columns[0], columns[1]))
			b.pkg.Arch = string(columns[2])
			b.pkg.Source = string(columns[3])
		}
	}
	flush()
	if len(packages) == 0 && lines.Err() == nil {
		return nil, words.Errorf("rpm lists no package")
	}
	return packages, lines.Err()
}

// operatorOfFlags reads rpm's bits for less (2), greater (4) and equal (8).
func operatorOfFlags(flags uint64) string {
	return [...]string{"", "<", ">", "<>", "=", "<=", ">=", ""}[flags>>1&7]
}
