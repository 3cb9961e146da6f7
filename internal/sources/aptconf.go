package sources

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// AptConf is apt's configuration, by the lower-case name of each setting. It can hold a proxy's password.
type AptConf map[string]Setting

// Setting is a value, and the line that gave it.
type Setting struct {
	Value, File string
	Line        int
}

var aptConfToken = regexp.MustCompile(`"[^"\n]*"|(?s:/\*.*?\*/)|//.*|#.*|[{};\n]|[^\s{};"]+`)

// maxSettingName keeps scopes that are never closed from filling the memory.
const maxSettingName = 256

// ReadsAptConf says whether apt reads a file of this name in apt.conf.d.
func ReadsAptConf(name string) bool {
	return !strings.HasPrefix(name, ".") && onlyOf(name, "_-:.") && (path.Ext(name) == "" || path.Ext(name) == ".conf")
}

// Add reads one more file, whose settings override those before it. It passes over lists and #include.
func (c AptConf) Add(file, text string) {
	scopes, line := []string{""}, 1
	var words []string
	for _, token := range aptConfToken.FindAllString(text, -1) {
		line += strings.Count(token, "\n")
		if token == "\n" || token[0] == '#' || strings.HasPrefix(token, "//") || strings.HasPrefix(token, "/*") {
			continue
		}
		if token != "{" && token != "}" && token != ";" {
			words = append(words, strings.Trim(token, `"`))
			continue
		}
		name := scopes[len(scopes)-1]
		if len(words) > 0 && len(name) < maxSettingName {
			name += strings.ToLower(words[0])
		}
		if len(words) == 2 {
			c[strings.TrimPrefix(name, "binary::apt-get::")] = Setting{words[1], file, line}
		}
		if words = nil; token == "{" {
			scopes = append(scopes, name[:min(len(name), maxSettingName)]+"::")
		} else if token == "}" && len(scopes) > 1 {
			scopes = scopes[:len(scopes)-1]
		}
	}
}

// Bool returns a setting as apt reads a boolean.
func (c AptConf) Bool(name string, fallback bool) bool { return aptBool(c[name].Value, fallback) }

// Path returns a setting that names a file or folder, which starts from /etc/apt.
func (c AptConf) Path(name, fallback string) string {
	switch setting, set := c[name]; {
	case !set:
		return fallback
	case setting.Value == "":
		return "/dev/null"
	case path.IsAbs(setting.Value):
		return path.Clean(setting.Value)
	default:
		return path.Join("/etc/apt", setting.Value)
	}
}

func aptBool(value string, fallback bool) bool {
	if value = strings.ToLower(value); fallback {
		return !slices.Contains([]string{"no", "false", "without", "off", "disable", "0"}, value)
	}
	return slices.Contains([]string{"yes", "true", "with", "on", "enable", "1"}, value)
}
