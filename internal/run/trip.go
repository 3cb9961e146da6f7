package run

import (
	"cmp"
	"net"
	"net/url"
	"path/filepath"
	"slices"

	"github.com/gapready/gapready/internal/base/machine"
	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/carry"
	"github.com/gapready/gapready/internal/fetch/source"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/stock/files"
)

// The files of a trip, as the printed commands name them.
const (
	siteFile   = "site.json"
	carriedISO = "extra.iso"
)

// planTrip spells the three commands of a trip, and the next step for what a trip has brought already.
func (s *session) planTrip(seen snapshot) {
	r := seen.report
	fetch := []string{programElsewhere, "fetch", "--facts", siteFile, "-o", carriedISO}
	for _, install := range seen.installs {
		if system := install.Node.OS; !source.HasBuiltIn(system) && noteNoSource(r, install.Node.Name, system.Name+" "+system.Series) {
			fetch = append(fetch[:6], "--from", "DVD.iso")
		}
	}
	options := s.optionsHere()
	back := options
	back.ISO = carriedISO
	back.Push = slices.ContainsFunc(seen.gaps, func(gap need.Gap) bool { return needsPush(seen, gap) })
	if options.inBundle {
		options.Bundle, back.Bundle = ".", ""
	}
	s.trip = report.Trip{
		Facts: words.Command(options.CommandLine(report.Facts)...) + outputFlag(siteFile),
		Fetch: words.Command(fetch...),
		Fix:   words.Command(back.CommandLine(report.Fix)...),
	}
	for _, finding := range r.Findings {
		if finding.Remedy.Trip != nil {
			*finding.Remedy.Trip = s.trip
		}
	}
	s.showPushed(r)
	s.offerServing(seen)
	s.offerMerged(r)
	if s.carried != nil {
		back.ISO = s.carried.Path
		s.offerFix(seen, words.Command(back.CommandLine(report.Fix)...))
	}
}

// optionsHere are this run's options without its repairs, and without an inventory that the bundle names by itself.
func (s *session) optionsHere() Options {
	options := s.options
	options.Repairs = report.Repairs{}
	if options.ownInventory {
		options.Inventory = ""
	}
	return options
}

// noteNoSource says before the trip that fetch must be told where a node's packages are. It reports whether the node lacks any.
func noteNoSource(r *report.Report, node, system string) (lacks bool) {
	for i, finding := range r.Findings {
		if finding.Node == node && finding.Remedy.Trip != nil {
			lacks = true
			r.Findings[i].Evidence = append(r.Findings[i].Evidence,
				words.Sprintf("No public source is known for the packages of %s. Give fetch the system's DVD or a mirror with --from.", system))
		}
	}
	return lacks
}

func needsPush(seen snapshot, gap need.Gap) bool {
	_, hasRegistry := registryFor(seen.plan, gap.At)
	return gap.Kind == need.Image && gap.CallsForTrip() && seen.plan.ImageStore == nil && hasRegistry
}

// offerFix replaces the trip by its last command, for a kind of need of which the carried ISO has all that is missing.
func (s *session) offerFix(seen snapshot, fix string) {
	isCarried := map[report.ID]bool{report.Binaries: true, report.ContainerImages: true}
	for _, gap := range seen.gaps {
		if _, found := s.carried.Find(gap.Need); gap.CallsForTrip() && gap.Source.Address != "" && !found {
			isCarried[findingOf(gap.Kind)] = false
		}
	}
	isCarried[report.Packages] = !s.fixing || s.options.Journal.DryRun
	for _, lack := range lackingPackages(seen.installs) {
		isCarried[report.Packages] = isCarried[report.Packages] && s.carried.RepositoryFor(lack.series[0].Node.OS) != nil
	}
	isCarried[report.ImageName] = isCarried[report.Packages]
	for i, finding := range seen.report.Findings {
		if finding.Remedy.Trip != nil && isCarried[finding.ID] {
			seen.report.Findings[i].Remedy = report.Shell(report.Here, fix)
		}
	}
}

func findingOf(kind need.Kind) report.ID {
	if kind == need.Image {
		return report.ContainerImages
	}
	return report.Binaries
}

// offerMerged is for --repo, where the carried packages are of use only once they are served.
func (s *session) offerMerged(r *report.Report) {
	address, err := web.Parse(s.options.Repo)
	for i, finding := range r.Findings {
		if iso := s.merged[finding.Node]; err == nil && iso != "" && finding.ID == report.Packages && finding.Remedy.Trip != nil {
			r.Findings[i].Evidence = append(r.Findings[i].Evidence, words.Sprintf("%s has every package that is missing on this node. Add its packages to that repository, or serve it there instead.", iso))
			r.Findings[i].Remedy = report.Shell(report.Here, words.Command(s.options.Program, "serve", iso, "--listen", withPort(address)))
		}
	}
}

func withPort(address *url.URL) string {
	usual := map[string]string{"http": "80", "https": "443"}[address.Scheme]
	return net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), usual))
}

// offerServing is about the files that a server lacks, or may lack. Once the bundle has them all, they only have to be served.
func (s *session) offerServing(seen snapshot) {
	var server *url.URL
	hasAll := seen.survey.Bundle != nil
	for _, gap := range seen.gaps {
		address, err := web.Parse(gap.At)
		if err == nil && gap.CallsForTrip() && gap.Source.Address != "" && gap.Cause != need.OnInternet && gap.Cause != need.NotAsked {
			server = cmp.Or(server, address)
			hasAll = hasAll && holds(filepath.Join(seen.survey.Bundle.Top, carry.ServedPath(gap.Need)), gap.Need)
		}
	}
	for i := range seen.report.Findings {
		finding := &seen.report.Findings[i]
		isSilent := finding.NotMade && len(finding.Evidence) > 0
		switch {
		case server == nil || finding.ID != report.Binaries || finding.Node != "":
		case hasAll && (isSilent || finding.Remedy.Trip != nil):
			s.offerFolder(finding, filepath.Join(seen.survey.Bundle.Top, carry.ServedFolder), server)
		case isSilent:
			title := words.Sprintf("If the site has no file server yet, one trip brings the files. Start it with:")
			finding.AtOwnRisk = report.Offer{Title: title, Remedy: report.Shell(report.Here, s.trip.Facts)}
		}
	}
}

// offerFolder advises serve where it can take the server's address, and else a copy to that server.
func (s *session) offerFolder(finding *report.Finding, folder string, server *url.URL) {
	isFree := finding.Remedy.Trip == nil // no server answered
	finding.Evidence = append(finding.Evidence, words.Sprintf("The files are in %s, and have to be served.", folder))
	if isFree && server.Scheme == "http" && machine.HasAddress(server.Hostname()) {
		finding.Remedy = report.Shell(report.Here, words.Command(s.options.Program, "serve", folder, "--listen", withPort(server)))
		return
	}
	finding.Evidence = append(finding.Evidence, words.Sprintf("WEB_ROOT is the folder that %s serves.", server.Host))
	finding.Remedy = report.Shell(report.Here, words.Command("rsync", "-r", "--exclude", carry.ServedMark, folder+"/", server.Hostname()+":WEB_ROOT/"))
}

func holds(path string, wanted need.Need) bool {
	file, err := rootfs.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return files.Examine(wanted, file).State == need.Present
}
