package need

// State is how the search for a need ended.
type State string

// The states.
const (
	Present   State = "present"
	Missing   State = "missing"
	Unchecked State = "unchecked"
)

// Cause is why a need is missing or unchecked.
type Cause string

// The causes of a missing need.
const (
	// Absent means that nothing is where the installer looks.
	Absent Cause = "absent"
	// Damaged means that a file is cut short or in the wrong format, or that an image lacks a blob.
	Damaged Cause = "damaged"
	// WrongChecksum means that a file differs from the one that the installer demands.
	WrongChecksum Cause = "wrong-checksum"
	// WrongArch means that it is there, but only for another arch.
	WrongArch Cause = "wrong-arch"
	// OnInternet means that the installer will look for it on a public host.
	OnInternet Cause = "on-internet"
	// OtherName means that the bundle has the image, but does not push it under the name that the nodes pull.
	OtherName Cause = "other-name"
)

// The causes of an unchecked need.
const (
	// NotAsked means that this run was told not to contact servers.
	NotAsked Cause = "not-asked"
	// NotHashed means that it is there at the right size, and that this run was told not to hash it.
	NotHashed Cause = "not-hashed"
	// Unreadable means that the file could not be read, or that the server gave no usable answer.
	Unreadable Cause = "unreadable"
)

// Gap is a need with the outcome of the search for it.
type Gap struct {
	Need
	State State `json:"state"`
	Cause Cause `json:"cause,omitempty"`
	// Detail says more about the cause, as a clause for people: "it has 20 bytes, not 30".
	Detail string `json:"detail,omitempty"`
	// Size is that of the file that was found.
	Size int64 `json:"size,omitempty"`
	// OnNodes is set when each node has the file already, so that no server is asked for it.
	OnNodes bool `json:"-"`
	// Instead lists the other versions or arches that were found.
	Instead []string `json:"instead,omitempty"`
	// Copy is set when the bundle itself still has a valid copy.
	Copy *Copy `json:"copy,omitempty"`
	// Advice is what to change so that the installer finds it, in lines for people. Many gaps may share it.
	Advice []string `json:"advice,omitempty"`
}

// Copy is files in an artifact that the work folder has lost since the artifact was unpacked.
type Copy struct {
	Artifact string   `json:"artifact"`
	Paths    []string `json:"paths"`
}

// Found is the gap of a need that is present.
func (n Need) Found() Gap { return Gap{Need: n, State: Present} }

// Missing is the gap of a need that is missing.
func (n Need) Missing(cause Cause, detail string) Gap {
	return Gap{Need: n, State: Missing, Cause: cause, Detail: detail}
}

// Unchecked is the gap of a need that may or may not be there.
func (n Need) Unchecked(cause Cause, detail string) Gap {
	return Gap{Need: n, State: Unchecked, Cause: cause, Detail: detail}
}
