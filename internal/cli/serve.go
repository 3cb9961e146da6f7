package cli

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/serve"
)

func serveCommand() command {
	return command{
		name:    "serve",
		args:    "IMAGE --listen HOST:PORT",
		maxArgs: 1,
		summary: words.Sprintf("Serve a repository ISO or folder over HTTP"),
		about: words.Sprintf("Serves the files of an ISO or a repository folder, read-only, until Ctrl-C. It needs no mount and no root.\n" +
			"Whoever can reach the address can read every file in it, and nothing outside it."),
		examples: []example{
			{words.Sprintf("Serve the nodes from this machine"), "gapready serve rocky-9.4.iso --listen 10.0.0.5:8080"},
		},
		define: func(flags *pflag.FlagSet) action {
			address := flags.String("listen", "", words.Sprintf("listen on `HOST:PORT`, and nowhere else"))
			return func(ctx context.Context, env *environment, args []string) (int, error) {
				if len(args) == 0 || *address == "" {
					return exitUsage, words.Errorf("serve needs an ISO or folder, and --listen HOST:PORT; see `gapready serve --help`")
				}
				return runServe(ctx, env, args[0], *address)
			}
		},
	}
}

func runServe(ctx context.Context, env *environment, path, address string) (int, error) {
	server, err := serve.Listen(path, address)
	if err != nil {
		return exitUsage, err
	}
	url := "http://" + server.Address().String()
	fmt.Fprintln(env.stdout, words.Printable(words.Sprintf("Serving %s at %s until Ctrl-C.", path, url)))
	if server.Address().Addr().IsUnspecified() {
		url = fmt.Sprintf("http://ADDRESS:%d", server.Address().Port())
	}
	fmt.Fprintln(env.stdout, words.Sprintf("This makes it a package source of a node:"))
	fmt.Fprintln(env.stdout, "  "+words.Printable(words.Command(env.program, "fix", "--repo", url, "--add-source")))
	if err := server.Serve(ctx); err != nil {
		return exitRefused, err
	}
	return exitOK, nil
}
