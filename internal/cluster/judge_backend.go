package cluster

import (
	"cmp"
	"crypto/x509"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"k8s.io/client-go/util/cert"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
)

// health is how a backend that the API server calls is doing.
type health int

const (
	// unread comes first, so that a health that was never set neither passes nor allows a removal.
	unread health = iota
	serving
	// external is outside the cluster, and never probed.
	external
	// doubtful answers, but the API server is unlikely to trust it.
	doubtful
	starting
	// broken is installed, but crashing, stuck or scaled to zero.
	broken
	// leftover has no Service, or no pod or workload behind it.
	leftover
)

// crashRestarts is the count from which a container that is not ready counts as crashing, also between two back-offs.
const crashRestarts = 3

// diagnosis is the health of a backend, in words.
type diagnosis struct {
	health health
	// callee names the backend and says how it is doing: "Service a/b, which does not exist".
	callee   string
	evidence []string
	// inspect is a command that shows more.
	inspect report.Remedy
}

// isKnown is false for a backend that may be doing well or badly.
func (d diagnosis) isKnown() bool {
	return !slices.Contains([]health{unread, external, doubtful}, d.health)
}

// mayNotAnswer is true of a backend of which only a call, or a later look, would tell.
func (d diagnosis) mayNotAnswer() bool {
	return slices.Contains([]health{external, doubtful, starting}, d.health)
}

// status is for a caller that stops when the backend does not answer.
func (d diagnosis) status() report.Status {
	switch d.health {
	case serving:
		return report.Pass
	case external:
		return report.Skip
	case doubtful, starting:
		return report.Warn
	case broken, leftover:
		return report.Fail
	}
	return report.Unknown
}

func (j judge) diagnose(client clientConfig) diagnosis {
	if client.Service == nil {
		return diagnoseURL(client.URL)
	}
	name := client.Service.serviceName
	found := j.diagnoseService(*client.Service)
	mayAnswer := found.health == serving || found.health == starting
	if mayAnswer && j.backends[name].service.ClusterIP == "None" {
		return diagnosis{
			health:   broken,
			callee:   words.Sprintf("Service %s, which is headless", name),
			evidence: []string{words.Sprintf("The API server cannot route to a Service without a ClusterIP, unless it runs with --enable-aggregator-routing.")},
			inspect:  j.describe(name),
		}
	}
	return found
}

// diagnoseWebhook also looks at the certificates by which the API server is to trust the webhook.
func (j judge) diagnoseWebhook(client clientConfig) diagnosis {
	found := j.diagnose(client)
	if found.health != serving {
		return found
	}
	name := client.Service.serviceName
	if len(client.CABundle) == 0 {
		return diagnosis{
			health:   doubtful,
			callee:   words.Sprintf("Service %s, without a caBundle", name),
			evidence: []string{words.Sprintf("Every call fails, unless the API server's own system trusts the Service's certificate.")},
		}
	}
	certificates, err := cert.ParseCertsPEM(client.CABundle)
	if err != nil {
		return diagnosis{health: broken, callee: words.Sprintf("Service %s, with a caBundle that holds no certificate", name)}
	}
	lastToExpire := slices.MaxFunc(certificates, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
	if j.now.After(lastToExpire.NotAfter) {
		return diagnosis{health: broken, callee: words.Sprintf("Service %s, with a caBundle that expired at %s", name, stamp(lastToExpire.NotAfter))}
	}
	return found
}

func (j judge) diagnoseService(service servicePort) diagnosis {
	name := service.serviceName
	port := cmp.Or(service.Port, 443)
	seen, observed := j.backends[name]
	switch {
	case !observed:
		return diagnosis{health: unread, callee: words.Sprintf("Service %s, which was not read", name)}
	case seen.service == nil && seen.err == nil:
		return diagnosis{health: leftover, callee: words.Sprintf("Service %s, which does not exist", name)}
	case seen.service != nil && seen.service.ExternalName != "":
		callee := words.Sprintf("Service %s, which points to %s and was not tested", name, seen.service.ExternalName)
		return diagnosis{health: external, callee: callee}
	case seen.ready > 0 && !seen.service.offers(port):
		callee := words.Sprintf("Service %s, which has no port %s", name, strconv.Itoa(port))
		return diagnosis{health: broken, callee: callee, inspect: j.describe(name)}
	case seen.ready > 0:
		callee := words.Plural(seen.ready, "Service %s, which has %d ready endpoint", "Service %s, which has %d ready endpoints", name, seen.ready)
		return diagnosis{health: serving, callee: callee}
	case seen.err != nil:
		callee := words.Sprintf("Service %s, which could not be checked: %v", name, seen.err)
		return diagnosis{health: unread, callee: callee, inspect: j.canI(seen.err)}
	}
	return j.diagnoseIdle(name, seen)
}

func (j judge) describe(name serviceName) report.Remedy {
	return j.kubectl(inNamespace(name.Namespace, "describe", "service", name.Name)...)
}

func (s *serviceSpec) offers(port int) bool {
	for _, offered := range s.Ports {
		if offered.Port == port {
			return true
		}
	}
	return false
}

// diagnoseURL leaves out the URL's path, which some hosted webhooks use as their key.
func diagnoseURL(address string) diagnosis {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return diagnosis{health: external, callee: words.Sprintf("a URL, which was not tested")}
	}
	return diagnosis{health: external, callee: words.Sprintf("%s, which was not tested", parsed.Scheme+"://"+parsed.Host)}
}

// member is a pod or workload behind a Service that has no ready endpoint.
type member struct {
	kind, name string
	// state is a whole clause: "Pod a is starting".
	state    string
	starting bool
}

// diagnoseIdle is for a Service that has no ready endpoint. It is a leftover only when nothing at all stands behind it.
func (j judge) diagnoseIdle(name serviceName, seen backend) diagnosis {
	members := j.members(seen)
	if len(members) == 0 && seen.unready == 0 {
		return diagnosis{health: leftover, callee: words.Sprintf("Service %s, which has no endpoint, pod or workload behind it", name)}
	}
	if len(members) == 0 {
		callee := words.Plural(seen.unready,
			"Service %s, which has %d endpoint, not ready yet",
			"Service %s, which has %d endpoints, not ready yet", name, seen.unready)
		return diagnosis{health: starting, callee: callee, inspect: j.describe(name)}
	}
	shown := members[0]
	found := diagnosis{health: broken, callee: words.Sprintf("Service %s, which has no ready endpoint: %s", name, shown.state)}
	if i := slices.IndexFunc(members, func(m member) bool { return m.starting }); i >= 0 {
		shown = members[i]
		found = diagnosis{health: starting, callee: words.Sprintf("Service %s, which has no ready endpoint yet: %s", name, shown.state)}
	}
	found.inspect = j.kubectl(inNamespace(name.Namespace, "describe", strings.ToLower(shown.kind), shown.name)...)
	for _, other := range members[:min(len(members), mostNames)] {
		if other != shown {
			found.evidence = append(found.evidence, other.state)
		}
	}
	return found
}

// members are the live pods, or without any the workloads that should make some.
func (j judge) members(seen backend) []member {
	var members []member
	for _, p := range seen.pods {
		if p.Status.Phase != "Succeeded" && p.Status.Phase != "Failed" {
			state, isStarting := j.podState(p)
			members = append(members, member{"Pod", p.Metadata.Name, state, isStarting})
		}
	}
	if len(members) > 0 {
		return members
	}
	for _, w := range seen.workloads {
		state, isStarting := j.workloadState(w)
		members = append(members, member{w.kind, w.Metadata.Name, state, isStarting})
	}
	return members
}

// workloadState is for a workload that has no live pod.
func (j judge) workloadState(w workload) (state string, isStarting bool) {
	switch {
	case w.Spec.Replicas != nil && *w.Spec.Replicas == 0:
		return words.Sprintf("%s %s is scaled to zero", w.kind, w.Metadata.Name), false
	case j.overdue(w.Metadata.Created):
		return words.Sprintf("%s %s has no pod", w.kind, w.Metadata.Name), false
	}
	return words.Sprintf("%s %s has no pod yet", w.kind, w.Metadata.Name), true
}

func (j judge) podState(p pod) (state string, isStarting bool) {
	name := p.Metadata.Name
	if !p.Metadata.Deleted.IsZero() {
		return words.Sprintf("Pod %s is being deleted", name), false
	}
	for _, container := range slices.Concat(p.Status.InitContainers, p.Status.Containers) {
		if container.isHeldUp() {
			return words.Sprintf("Pod %s is in %s", name, container.State.Waiting.Reason), false
		}
		if !container.Ready && container.Restarts >= crashRestarts {
			return words.Sprintf("Pod %s is not ready after %d restarts", name, container.Restarts), false
		}
	}
	ready := findCondition(p.Status.Conditions, "Ready")
	since := cmp.Or(ready.Changed, p.Metadata.Created)
	switch {
	case !j.overdue(since):
		return words.Sprintf("Pod %s is starting", name), true
	case ready.Status == "True":
		return words.Sprintf("Pod %s is ready, but is not among the endpoints", name), false
	}
	return words.Sprintf("Pod %s has not been ready since %s", name, stamp(since)), false
}

// isHeldUp reports whether the container waits for a reason that is no part of a normal start.
func (c containerStatus) isHeldUp() bool {
	switch c.State.Waiting.Reason {
	case "", "ContainerCreating", "PodInitializing":
		return false
	}
	return true
}
