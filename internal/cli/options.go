package cli

import (
	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/run"
)

// defineOptions adds rows of the table of flags.
func defineOptions(flags *pflag.FlagSet, rows []run.Flag) {
	for _, row := range rows {
		if row.Usage == "" {
			continue
		}
		switch value := row.Value.(type) {
		case *bool:
			flags.BoolVarP(value, row.Name, row.Short, row.On, row.Usage.String())
		case *uint16:
			flags.Uint16VarP(value, row.Name, row.Short, 0, row.Usage.String())
		case *string:
			flags.StringVarP(value, row.Name, row.Short, "", row.Usage.String())
		case *[]string:
			flags.StringArrayVarP(value, row.Name, row.Short, nil, row.Usage.String())
		}
	}
}

// defineReach adds the flags that say how to reach the nodes.
func defineReach(flags *pflag.FlagSet, o *run.Options) {
	defineOptions(flags, o.Named("limit", "forks", "become", "accept-new-hosts"))
}

func defineInstaller(flags *pflag.FlagSet, o *run.Options) {
	defineOptions(flags, o.Named("config", "installer-version"))
}

func defineLocalNode(flags *pflag.FlagSet, o *run.Options) {
	defineOptions(flags, o.Named("root", "arch"))
}
