// Package deps models packages and predicts what yum, dnf and apt would do with them. It reads nothing itself.
//
// # The model
//
// A Package (package.go) has a version (version.go) and relations (relation.go, and rich.go for RPM's boolean ones).
// A node's packages are an Installed (installed.go, settings.go, stored.go), and an ISO's are an Index (index.go).
// Both are searched as a catalog (catalog.go, table.go). For choosing what to download, indexes can be merged and
// narrowed (subset.go), and packages told by what they were built with (siblings.go).
//
// # One prediction
//
// Resolve (resolve.go) takes a Request and gives a Result (result.go). It joins the node's packages and the ISO's into
// a pool (pool.go), less those that the manager would not see (hidden.go), and turns the wanted names into jobs
// (jobs.go). The manager's own rules then find the outcome, which is the packages that the node ends up with, and
// plan.go tells how that differs from what the node has.
//
// Each manager's rules are in the files that bear its name. rpm.go has those that yum and dnf share.
//
//   - dnf*.go: dnf searches, and goes back on a choice that fails.
//   - apt*.go: apt marks one package after another, and removes what is in the way.
//   - yum*.go: yum 3 takes one provider for each requirement, and never goes back.
//
// # When an install fails
//
// sat*.go write a request as clauses and search for a solution. That is how dnf works. For every manager it also tells
// whether a failed install could be forced, and finds the rules that contradict each other, which explain*.go put
// into words. yum has errors of its own, in yum_explain.go. advice.go completes the list of what to bring.
package deps
