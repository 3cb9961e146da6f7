package kubespray

import (
	"regexp"

	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/node/sources"
	"github.com/gapready/gapready/internal/report"
)

// addUnlisted reports the enabled add-ons that use something which the checkout does not list.
func (s *site) addUnlisted() {
	for _, kind := range s.answer.Kinds {
		for _, role := range kind.Unlisted {
			finding := unchecked(report.ContainerImages, role.Role, words.Sprintf("The checkout does not list everything that %s needs, such as a chart and its container images.", role.Role))
			if role.Cause != "" {
				finding.Summary = words.Sprintf("What %s needs could not be worked out: %s", role.Role, s.causeIn(role.Cause))
			}
			s.addOnce(finding)
		}
		if kind.CiliumFlags != nil {
			s.addOnce(ciliumChart(*kind.CiliumFlags))
		}
	}
}

// ciliumChart is the finding about the chart that `cilium install` downloads, given cilium_install_extra_flags.
func ciliumChart(flags string) report.Finding {
	host := "helm.cilium.io"
	match := regexp.MustCompile(`--(repository|chart-directory)[= ]+["']?(?:oci://([^/\s]+)|([^\s"']+))`).FindStringSubmatch(flags)
	if match != nil {
		named := match[2]
		if address, err := web.Parse(match[3]); err == nil {
			named = address.Host
		}
		if named != host && !sources.PublicHost(named) {
			return unchecked(report.ContainerImages, "cilium", words.Sprintf("Cilium's chart, which cilium_install_extra_flags names, was not checked."))
		}
		host = named
	}
	return fail(report.Config, "cilium", words.Sprintf("Kubespray downloads Cilium's chart from %s, on the internet.", host),
		words.Sprintf("Serve the chart on site, and add --repository and its address to cilium_install_extra_flags."))
}
