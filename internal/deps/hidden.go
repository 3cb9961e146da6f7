package deps

import "github.com/gapready/gapready/internal/base/words"

// hiding is why the manager would never take a package of the ISO. Its zero value hides nothing.
type hiding struct {
	reason hidingReason
	// detail is the module stream, or the version that apt takes instead.
	detail string
}

type hidingReason uint8

const (
	notHidden hidingReason = iota
	hiddenByArch
	hiddenByExclude
	hiddenByVersionlock
	hiddenInInactiveStream
	hiddenByStream
	hiddenByHold
	hiddenByPin
	hiddenByNewer
)

func (p *pool) visible(q *Package) bool { return p.whyHidden(q).reason == notHidden }

func (p *pool) whyHidden(q *Package) hiding {
	why, known := p.hidden[q]
	if known {
		return why
	}
	switch {
	case !p.arches[p.archOf(q)]:
		why = hiding{reason: hiddenByArch}
	case p.manager == Apt:
		why = p.hiddenFromApt(q)
	case p.installed.settings.excluded(q):
		why = hiding{reason: hiddenByExclude}
	case p.installed.settings.lockedOut(q):
		why = hiding{reason: hiddenByVersionlock}
	default:
		why = p.modules.hides(q)
	}
	p.hidden[q] = why
	return why
}

// describeHidden says why the ISO's providers of a relation are of no use, if it has only such.
func (p *pool) describeHidden(r relation) string {
	var text string
	for _, q := range p.index.providers(r) {
		switch why := p.whyHidden(q); why.reason {
		case notHidden:
			return ""
		case hiddenByArch: // as good as absent
		case hiddenByExclude:
			text = words.Sprintf("the ISO's %s is excluded in the node's %s.conf", q, p.manager)
		case hiddenByVersionlock:
			text = words.Sprintf("the ISO's %s is ruled out by the node's versionlock", q)
		case hiddenInInactiveStream:
			text = words.Sprintf("the ISO's %s is in the module stream %s, which is not enabled", q, why.detail)
		case hiddenByStream:
			text = words.Sprintf("the ISO's %s is hidden by the module stream %s", q, why.detail)
		case hiddenByHold:
			text = words.Sprintf("the ISO's %s is on hold on this node, which does not have it (apt-mark unhold %s)", q, q.Name)
		case hiddenByPin:
			text = words.Sprintf("the ISO's %s is ruled out by the node's apt preferences", q)
		case hiddenByNewer:
			text = words.Sprintf("the ISO's %s is skipped, since apt installs only the newest version (%s)", q, why.detail)
		}
	}
	return text
}
