package run

import (
	"cmp"
	"net"
	"path/filepath"
	"slices"

	"github.com/gapready/gapready/internal/base/lists"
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
func (s *session) planTrip(seen sight) {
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
			r.Findings[i].Evidence = append(finding.Evidence,
				words.Sprintf("No public source is known for the packages of %s. Give fetch the system's DVD or a mirror with --from.", system))
		}
	}
	return lacks
}

func needsPush(seen sight, gap need.Gap) bool {
	_, hasRegistry := registryFor(seen.plan, gap.At)
	return gap.Kind == need.Image && gap.CallsForTrip() && seen.plan.ImageStore == nil && hasRegistry
}

// offerFix replaces the trip by its last command, for a kind of need of which the carried ISO has all that is missing.
func (s *session) offerFix(seen sight, fix string) {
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

// offerServing replaces the trip by the commands that serve the files, once the bundle has every one that a server lacks.
func (s *session) offerServing(seen sight) {
	if seen.survey.Bundle == nil {
		return
	}
	top := seen.survey.Bundle.Top
	var hosts []string
	for _, gap := range seen.gaps {
		if gap.Kind != need.File || !gap.CallsForTrip() || gap.Source.Address == "" || gap.Cause == need.OnInternet {
			continue
		}
		address, err := web.Parse(gap.At)
		if err != nil || !holds(filepath.Join(top, carry.ServedPath(gap.Need)), gap.Need) {
			return
		}
		port := map[string]string{"http": "80", "https": "443"}[address.Scheme]
		hosts = lists.AppendNew(hosts, net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), port)))
	}
	if len(hosts) == 0 {
		return
	}
	folder := filepath.Join(top, carry.ServedFolder)
	host, _, _ := net.SplitHostPort(hosts[0]) // it was joined above
	serve := words.Command(s.options.Program, "serve", folder, "--listen", hosts[0])
	copyThem := words.Command("rsync", "-r", "--exclude", carry.ServedMark, folder+"/", host+":WEB_ROOT/")
	for i, finding := range seen.report.Findings {
		isAboutServer := finding.ID == report.Binaries && finding.Node == "" && (finding.Remedy.Trip != nil || finding.NotMade && len(finding.Evidence) > 0)
		if !isAboutServer {
			continue
		}
		next, other := serve, report.Offer{Title: words.Sprintf("If %s has a file server of its own, whose folder is WEB_ROOT:", host), Remedy: report.Shell(report.Here, copyThem)}
		if finding.Remedy.Trip != nil { // a server answers at that address
			next, other = copyThem, report.Offer{Title: words.Sprintf("WEB_ROOT is the folder that %s serves. Or stop that server, and run:", hosts[0]), Remedy: report.Shell(report.Here, serve)}
		}
		seen.report.Findings[i].Evidence = append(finding.Evidence, words.Sprintf("The files are in %s, and have to be served.", folder))
		seen.report.Findings[i].AtOwnRisk = other
		seen.report.Findings[i].Remedy = report.Shell(report.Here, next)
	}
}

func holds(path string, wanted need.Need) bool {
	file, err := rootfs.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return files.Examine(wanted, file).State == need.Present
}
