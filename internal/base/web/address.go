package web

import (
	"net/url"
	"strings"
)

// Parse reads an http or https address. Unlike url.Parse, it quotes no part of a bad one, which may be a password.
func Parse(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return nil, ErrAddress
	}
	if parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, ErrAddress
	}
	return parsed, nil
}

// Redact takes the user and password out of an address, or out of a line that holds one. The address need not be valid.
func Redact(text string) string {
	before, rest, isAddress := strings.Cut(text, "://")
	at := strings.LastIndex(rest, "@")
	if !isAddress || at < 0 {
		return text
	}
	// A password may hold a raw slash, so the @ is taken for part of the path only where no colon comes before it.
	if strings.Contains(rest[:at], "/") && !strings.Contains(rest[:at], ":") {
		return text
	}
	return before + "://" + rest[at+1:]
}

// Join returns the address of a file below base. The name is a path, whose special characters are escaped.
func Join(base, name string) string {
	folder, query, hasQuery := strings.Cut(base, "?")
	// Amazon S3, which many repositories lie on, takes a raw plus for a space.
	escaped := strings.ReplaceAll((&url.URL{Path: name}).EscapedPath(), "+", "%2B")
	address := strings.TrimRight(folder, "/") + "/" + escaped
	if hasQuery {
		address += "?" + query
	}
	return address
}
