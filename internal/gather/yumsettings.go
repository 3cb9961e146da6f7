package gather

import (
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/rpm/yumconf"
)

func placeOf(option *yumconf.Option) facts.Place {
	return facts.Place{File: option.File, Line: option.First}
}

// imposedOptions returns the settings that reach into a source which an installer writes.
func imposedOptions(conf yumconf.Conf) []facts.Imposed {
	unsigned := conf.Unsigned()
	var imposed []facts.Imposed
	for _, key := range []string{"repo_gpgcheck", "gpgcheck"} {
		if unsigned.Bool(key, false) {
			imposed = append(imposed, facts.Imposed{Place: placeOf(unsigned.Options[key]), Setting: key + "=1"})
		}
	}
	if !unsigned.Bool("enabled", true) {
		imposed = append(imposed, facts.Imposed{Place: placeOf(unsigned.Options["enabled"]), Setting: "enabled=0"})
	}
	return imposed
}

// readSubscription looks at the plugin of subscription-manager, which writes redhat.repo from the node's
// entitlements whenever yum or dnf starts.
func readSubscription(n nodeFiles, conf yumconf.Conf, into *facts.Sources) {
	plugin, enabled := conf.Plugin(n.files(), "subscription-manager")
	if !enabled {
		return
	}
	const onlyOwn = "disable_system_repos"
	if plugin.Get(onlyOwn) == "1" {
		turnOffAllBut(sources.SubscriptionFile, into.Files)
		into.Imposed = append(into.Imposed, facts.Imposed{Place: placeOf(plugin.Options[onlyOwn]), Setting: onlyOwn + "=1"})
	}
	rhsm := yumconf.Parse(conf.Manager, n.read("/etc/rhsm/rhsm.conf").Data).Section("rhsm")
	entitled := slices.ContainsFunc(n.list("/etc/pki/entitlement"), func(name string) bool { return path.Ext(name) == ".pem" })
	into.Subscribed = entitled && rhsm.Bool("manage_repos", true)
}

func turnOffAllBut(kept string, files []facts.SourceFile) {
	for i := range files {
		if files[i].Path != kept {
			files[i].Entries = nil
		}
	}
}

// noteWhatYumKnows notes what yum or dnf will see of a file, and we could not.
func noteWhatYumKnows(n nodeFiles, conf yumconf.Conf, file sources.File) {
	if file.Includes > 0 {
		n.note(words.Errorf("line %d of %s includes another file, which was not followed", file.Includes, file.Path))
	}
	for _, entry := range file.Entries {
		hostUnknown := slices.ContainsFunc(entry.Locations, func(l sources.Location) bool { return strings.Contains(l.Host, "$") })
		if hostUnknown && conf.UnreadVars != nil {
			n.note(conf.UnreadVars)
		}
	}
}
