package cli

import (
	"context"

	"github.com/spf13/pflag"
)

// fleetFlags is -i and what is passed on to Ansible.
type fleetFlags struct {
	inventory string
}

func (f *fleetFlags) define(*pflag.FlagSet) {}

// gather sets the judge's remote nodes (surveyor.Remote), and the packages that the inventory adds (input.Packages.RPM and Deb).
// It does nothing without -i.
func (f *fleetFlags) gather(context.Context, *environment, *judge) error { return nil }
