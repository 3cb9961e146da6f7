package cli

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/repo/indexkey"
	"github.com/gapready/gapready/internal/run"
	"github.com/gapready/gapready/internal/serve"
)

func serveCommand() command {
	return command{
		name:    "serve",
		args:    "IMAGE --listen HOST:PORT",
		maxArgs: 1,
		summary: words.Sprintf("Serve a repository ISO or folder over HTTP"),
		about: words.Sprintf("Serves the packages of an ISO or a repository folder, read-only, until Ctrl-C. It needs no mount and no root.\n" +
			"It offers the indexes, the public keys and what the indexes list, and no other file.\n" +
			"It signs the index with a key that it keeps, and `gapready fix --add-source` pins that key on a node."),
		examples: []example{
			{words.Sprintf("Serve the nodes from this machine"), "gapready serve rocky-9.4.iso --listen 10.0.0.5:8080"},
		},
		define: func(flags *pflag.FlagSet) action {
			address := flags.String("listen", "", words.Sprintf("listen on `HOST:PORT`, and nowhere else"))
			stateDir := flags.String("state-dir", "", words.Sprintf("keep the signing key in `DIR` (default /var/lib/gapready for root, else $XDG_STATE_HOME/gapready)"))
			return func(ctx context.Context, env *environment, args []string) (int, error) {
				if len(args) == 0 || *address == "" {
					return exitUsage, words.Errorf("serve needs an ISO or folder, and --listen HOST:PORT; see `gapready serve --help`")
				}
				return runServe(ctx, env, args[0], *address, *stateDir)
			}
		},
	}
}

// serveKeyFile is the signing key's path in the state folder.
const serveKeyFile = "serve/signing-key.asc"

func loadServeKey(stateDir string) (*indexkey.Key, error) {
	dir, err := run.Journal{StateDir: stateDir}.Dir()
	if err != nil {
		return nil, err
	}
	file := filepath.Join(dir, serveKeyFile)
	key, err := indexkey.Load(file)
	if err != nil {
		return nil, words.Errorf("cannot use the signing key %s: %w; --state-dir names another folder for it", file, words.Cause(err))
	}
	return key, nil
}

func runServe(ctx context.Context, env *environment, path, address, stateDir string) (int, error) {
	key, err := loadServeKey(stateDir)
	if err != nil {
		return exitUsage, err
	}
	server, err := serve.Listen(ctx, path, address, key)
	if err != nil {
		return exitUsage, err
	}
	url := "http://" + server.Address().String()
	fmt.Fprintln(env.stdout, words.Printable(words.Sprintf("Serving %s at %s until Ctrl-C.", path, url)))
	if server.HasPackages() {
		printSourceHint(env, server, key)
	}
	if err := server.Serve(ctx); err != nil {
		return exitRefused, words.Errorf("cannot serve %s: %w", path, err)
	}
	return exitOK, nil
}

func printSourceHint(env *environment, server *serve.Server, key *indexkey.Key) {
	url := "http://" + server.Address().String()
	if server.Address().Addr().IsUnspecified() {
		url = fmt.Sprintf("http://ADDRESS:%d", server.Address().Port())
	}
	fmt.Fprintln(env.stdout, words.Sprintf("The index is signed with the key %s.", key.Fingerprint()))
	fmt.Fprintln(env.stdout, words.Sprintf("To add this server as a package source, run on a node:"))
	fmt.Fprintln(env.stdout, "  "+words.Printable(words.Command(env.program, "fix", "--repo", url, "--add-source")))
}
