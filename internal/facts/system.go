package facts

// System is the node's mounts, package sources, leftovers and package manager state.
type System struct{}
