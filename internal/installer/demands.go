package installer

// Demands are what an installer needs one node to be like. A zero field demands nothing.
type Demands struct {
	// Programs must be there before the install starts. Tools may also come with its packages.
	Programs, Tools []string
	// CopiesTo is the folder to which it copies the ISO and the binaries.
	CopiesTo string
	// Terminal is set when apt runs on a terminal, where it waits for the answer to any question.
	Terminal bool
	// SecurePath is set when it adds to sudo's secure_path, and so takes every other folder away where there is none.
	SecurePath bool
	// Addresses must be among the node's own.
	Addresses []string
}
