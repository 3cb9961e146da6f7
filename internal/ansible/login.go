package ansible

import (
	"context"
	"embed"
	"io/fs"
	"slices"
	"strings"
)

//go:embed login/playbook/playbook.yml
var loginFiles embed.FS

// Login is how an inventory says to reach one host. A field is empty where it does not say.
type Login struct{ Address, Port, User, KeyFile string }

// Login has Ansible evaluate the connection variables of a host, which it does not contact.
// It is nil when the inventory has no such host, or cannot be read. The play gives the program, the inventory and the variables.
func (f Fence) Login(ctx context.Context, play Play, host string) *Login {
	workspace, err := NewWorkspace(f)
	if err != nil {
		return nil
	}
	defer workspace.Close()
	ctx, cancel := context.WithTimeout(ctx, ProbeTimeout)
	defer cancel()
	play.Files, _ = fs.Sub(loginFiles, "login") // it is embedded
	play.Args = append(slices.Clone(play.Args), "--limit=all", "--extra-vars=gapready_host="+host)
	var login *Login
	_, _ = workspace.Run(ctx, play, func(event Event) { // the visit that follows says what is wrong with the inventory
		if fields := strings.Split(event.Message, "|"); event.Host == host {
			login = &Login{}
			if !event.Failed && len(fields) == 5 {
				login = &Login{fields[1], fields[2], fields[3], fields[4]}
			}
		}
	})
	return login
}
