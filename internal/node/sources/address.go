package sources

import (
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deps"
)

// Address is all that it takes to try an internal source. It can hold a password, and is never stored.
type Address struct {
	Location
	URL string
	// Suite is apt's, and Proxy is yum's setting for the repository.
	Suite, Proxy string
}

// addAddress keeps the address of a repository that is served over HTTP, and may be internal.
func (e *Entry) addAddress(address Address) {
	isHTTP := address.Scheme == "http" || address.Scheme == "https"
	if isHTTP && !address.List && !PublicHost(address.Host) {
		e.Addresses = append(e.Addresses, address)
	}
}

// Expanded says that no variable is left in the address for which only the package manager has a value.
func (a Address) Expanded() bool {
	afterPassword := a.URL[strings.LastIndexByte(a.URL, '@')+1:]
	return !strings.Contains(afterPassword+a.Suite, "$")
}

// RefreshCommand returns the shell line by which the manager itself tries every source.
func RefreshCommand(m deps.Manager) string {
	if m == deps.Apt {
		return "apt-get update"
	}
	return words.Command(string(m), "makecache")
}
