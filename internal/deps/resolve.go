package deps

// Resolve predicts what the node's package manager would do with the request, given the image alone.
func Resolve(_ *Installed, _ *Index, _ Request) Result {
	return Result{Verdict: Unknown, Reason: "this build cannot resolve packages"}
}
