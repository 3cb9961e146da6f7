// Package secret keeps passwords and keys out of everything that is printed or stored.
package secret

// Text is a password or a private key. It is neither printed nor encoded: convert it to a string where it is used.
type Text string

// String hides the text.
func (Text) String() string { return "(hidden)" }

// GoString hides the text.
func (t Text) GoString() string { return t.String() }

// MarshalText hides the text.
func (t Text) MarshalText() ([]byte, error) { return []byte(t.String()), nil }
