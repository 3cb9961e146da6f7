package web

import (
	"net/url"
	"regexp"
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

// Redact takes the user and password out of an address, and masks its query. The address may stand in a line, and need not be valid.
func Redact(text string) string { return Redactor(text).Replace(text) }

// Redactor returns what does as Redact to any text that repeats these addresses, also as a part of a path.
func Redactor(addresses ...string) *strings.Replacer {
	var pairs []string
	for _, address := range addresses {
		login := loginIn(address)
		if login != "" && query.MatchString(login) {
			// The @ may as well stand in a token, so what follows it is not shown either.
			_, rest, _ := strings.Cut(address, login)
			login += strings.SplitN(rest, " ", 2)[0]
			pairs = append(pairs, login, masked)
		} else if login != "" {
			pairs = append(pairs, login, "")
		}
		for _, found := range query.FindAllString(address, -1) {
			pairs = append(pairs, found, "?"+masked)
		}
	}
	return strings.NewReplacer(pairs...)
}

const masked = "***"

var (
	query = regexp.MustCompile(`\?[^\s=/]+=\S*|\?[\w%.~-]{8,}$`)
	// bareLogin is the start of user:password@host.
	bareLogin = regexp.MustCompile(`(?:^|[\s=])([^\s/:=]+:\S*@)`)
)

// loginIn returns the "user:password@" of an address, or nothing.
func loginIn(text string) string {
	_, rest, hasScheme := strings.Cut(text, "://")
	if !hasScheme {
		if match := bareLogin.FindStringSubmatch(text); match != nil && !strings.Contains(text, "@sha256:") {
			return match[1]
		}
		return ""
	}
	login := rest[:strings.LastIndex(rest, "@")+1]
	// A password may hold a raw slash, so the @ is taken for part of the path only where no colon comes before it.
	if strings.Contains(login, "/") && !strings.Contains(login, ":") {
		return ""
	}
	return login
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
