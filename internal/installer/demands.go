package installer

// Demands are what an installer needs one node to be like. A zero field demands nothing.
type Demands struct {
	// Addresses must be among the node's own.
	Addresses []string
}
