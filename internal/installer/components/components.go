// Package components has the rules of the programs that every installer passes settings on to: etcd, kubeadm, kubectl and
// Kubernetes' own. Each installer calls them with its own names for the settings.
package components

import (
	_ "embed" // for the table of names
	"slices"
	"strconv"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/report"
)

// This file checks extra arguments and feature gates. A program exits at a name that it does not know, and a config from an
// older guide often has one. The programs cannot be asked on site, so names.yaml has what each release answered.

// The lists of names. The first four are the flags of those programs.
const (
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
	Scheduler         = "kube-scheduler"
	Kubelet           = "kubelet"
	FeatureGates      = "feature-gates"
	AdmissionPlugins  = "admission-plugins"
)

//go:embed names.yaml
var tableText []byte

type table struct {
	// Tried are minor releases, in order.
	Tried []int
	// Lists has the first and the last of those that accept a name.
	Lists map[string]map[string][2]int `yaml:",inline"`
}

var loadTable = sync.OnceValue(func() (t table) {
	if err := yaml.Unmarshal(tableText, &t); err != nil {
		panic(err) // the table is part of the binary
	}
	return t
})

// Check looks at one setting of the config. Each of its entries is NAME or NAME=VALUE, with a name of the given list.
func Check(plan *installer.Plan, kubernetes, list, setting string, entries []string) {
	for _, entry := range entries {
		name, value, _ := strings.Cut(strings.TrimSpace(entry), "=")
		checkName(plan, kubernetes, list, setting, name)
		isComma := func(char rune) bool { return char == ',' }
		switch name {
		case "feature-gates":
			Check(plan, kubernetes, FeatureGates, setting, strings.FieldsFunc(value, isComma))
		case "enable-admission-plugins", "disable-admission-plugins":
			Check(plan, kubernetes, AdmissionPlugins, setting, strings.FieldsFunc(value, isComma))
		}
	}
}

func checkName(plan *installer.Plan, kubernetes, list, setting, name string) {
	_, rest, _ := strings.Cut(kubernetes, ".")
	digits, _, _ := strings.Cut(rest, ".")
	minor, _ := strconv.Atoi(digits) // the check of the version reports what is no number
	isReported := func(finding report.Finding) bool { return finding.ID == report.Config && finding.Subject == name }
	switch verdict := loadTable().verdict(list, name, minor); {
	case verdict == accepted || slices.ContainsFunc(plan.Findings, isReported):
	case strings.HasPrefix(name, "-"):
		plan.Fail(report.Config, name, words.Sprintf("%s has %s. Leave out the dashes at the start, since the installer adds them.", setting, name))
	case verdict == refused:
		plan.Fail(report.Config, name, words.Sprintf("%s has %s, which Kubernetes %s does not know and will not start with. Delete it.", setting, name, kubernetes))
	default:
		plan.Unlisted(report.Config, name, words.Sprintf("%s has %s, and gapready cannot tell whether Kubernetes %s knows that name. Check its spelling.", setting, name, kubernetes))
	}
}

type verdict int

const (
	unknown verdict = iota
	accepted
	refused
)

// verdict judges a release that was not tried by the tried ones on either side of it.
func (t table) verdict(list, name string, minor int) verdict {
	span, isListed := t.Lists[list][name]
	if !isListed {
		return unknown
	}
	i, wasTried := slices.BinarySearch(t.Tried, minor)
	older, newer := t.Tried[max(i-1, 0)], t.Tried[min(i, len(t.Tried)-1)]
	if wasTried {
		older = minor
	}
	// Every release removes many feature gates, and hardly any flag.
	isBeyond := minor < t.Tried[0] || minor > t.Tried[len(t.Tried)-1]
	switch first, last := span[0], span[1]; {
	case last < older || first > newer:
		return refused
	case first <= older && last >= newer && (!isBeyond || list != FeatureGates):
		return accepted
	}
	return unknown
}
