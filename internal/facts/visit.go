package facts

// Clock is a node's clock, measured against the controller's during a visit.
type Clock struct {
	// AheadSeconds is negative for a node that is behind.
	AheadSeconds float64 `json:"ahead_seconds"`
	// ErrorSeconds is how far the true value may be from AheadSeconds, either way.
	ErrorSeconds float64 `json:"error_seconds"`
}

// Login is what happened when gapready logged in to a node in the way of the installer's own SSH client.
type Login struct {
	User string `json:"user"`
	// SudoAsks is set when sudo asked for the user's password.
	SudoAsks bool           `json:"sudo_asks,omitempty"`
	Problems []LoginProblem `json:"problems,omitempty"`
}

// LoginProblem is one reason why the installer's own SSH client would stop.
type LoginProblem struct {
	Kind LoginProblemKind `json:"kind"`
	// Printed is what the node printed, without any password.
	Printed string `json:"printed,omitempty"`
	// Config and Home are set for KeyPath: the file that names the key, and the folder that "~" stands for.
	Config string `json:"config,omitempty"`
	Home   string `json:"home,omitempty"`
}

// LoginProblemKind says what is wrong with a login. It is also the subject of the problem's finding.
type LoginProblemKind string

// The kinds of LoginProblem.
const (
	// NoSFTP is an sshd without the SFTP subsystem.
	NoSFTP LoginProblemKind = "ssh-sftp"
	// NoTerminal is an sshd that gives the user no terminal.
	NoTerminal LoginProblemKind = "ssh-terminal"
	// ShellOutput is a login script that prints text before every command.
	ShellOutput LoginProblemKind = "ssh-output"
	// KeyPath is a private key whose path starts with "~/", which the client does not expand.
	KeyPath LoginProblemKind = "ssh-key-path"
	// NoBash is a login shell that cannot run the client's scripts.
	NoBash LoginProblemKind = "ssh-shell"
	// SudoRefuses is a `sudo -E` that fails.
	SudoRefuses LoginProblemKind = "sudo-rights"
	// SudoPrompt is a password prompt that the client does not recognise.
	SudoPrompt LoginProblemKind = "sudo-prompt"
)
