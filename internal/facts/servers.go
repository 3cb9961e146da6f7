package facts

import "slices"

// ServerAnswer is how a registry, a file server or another node answered one machine.
type ServerAnswer struct {
	// Question names the server and the settings that were used, so an answer to other settings is never taken for this one.
	Question string  `json:"question"`
	Outcome  Outcome `json:"outcome"`
	// Cause says more, as a clause. It holds no password.
	Cause string `json:"cause,omitempty"`
	// Denied are the projects that the login may not use, and Absent those that Harbor does not have.
	// A project is the first part of a repository's name.
	Denied []string `json:"denied,omitempty"`
	Absent []string `json:"absent,omitempty"`
	// RuntimeConfig is set when the settings were those of a running container runtime. It is the file that holds them.
	RuntimeConfig string `json:"runtime_config,omitempty"`
	// Proxied is set when that runtime will ask through a proxy. The server was asked directly.
	Proxied bool `json:"proxied,omitempty"`
	// KnownAddress is the address that the controller has for a name that the node cannot resolve.
	KnownAddress string `json:"known_address,omitempty"`
}

// Outcome is how the requests to a server ended.
type Outcome string

// The outcomes.
const (
	Accepted    Outcome = "accepted"
	UnknownName Outcome = "unknown-name"
	ServerDown  Outcome = "down"
	NotRegistry Outcome = "not-a-registry"
	// SpeaksHTTP and SpeaksHTTPS are for a client that tried only the other scheme.
	SpeaksHTTP  Outcome = "speaks-http"
	SpeaksHTTPS Outcome = "speaks-https"
	// UnknownCA is a certificate whose authority is not trusted. BadCertificate is one with another fault, such as its name or dates.
	UnknownCA      Outcome = "unknown-ca"
	BadCertificate Outcome = "bad-certificate"
	// BadCertificateFile is a file that the settings name, and that the client cannot use.
	BadCertificateFile Outcome = "bad-certificate-file"
	LoginRefused       Outcome = "login-refused"
	// ProjectsRefused goes with Denied and Absent.
	ProjectsRefused Outcome = "projects-refused"
	// LeadsToInternet is a redirect to a public host, or a runtime that has no mirror for one.
	LeadsToInternet Outcome = "internet"
	// RequestFailed is any other answer at which the client stops.
	RequestFailed Outcome = "failed"
	// PortClosed is a machine that answers, and has nothing that listens on the port.
	PortClosed Outcome = "port-closed"
	// Rejected, NoRoute and TimedOut are a connection that a firewall or the network stops.
	Rejected Outcome = "rejected"
	NoRoute  Outcome = "no-route"
	TimedOut Outcome = "timed-out"
	// NoCopy is a node that does not have a file on its own disk.
	NoCopy Outcome = "no-copy"
	// NotTested means that the question could not be put, or that the server stayed busy.
	NotTested Outcome = "not-tested"
)

// ServerAnswers are the answers that one machine got.
type ServerAnswers []ServerAnswer

// To returns the answer to a question.
func (a ServerAnswers) To(question string) (ServerAnswer, bool) {
	i := slices.IndexFunc(a, func(answer ServerAnswer) bool { return answer.Question == question })
	if i < 0 {
		return ServerAnswer{}, false
	}
	return a[i], true
}
