package render

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/BurntSushi/toml"
	"github.com/Masterminds/sprig/v3"
	"gopkg.in/yaml.v3"
)

// library returns sprig's hermetic functions and KubeKey's own. Their errors are in English, as KubeKey's are.
func library() template.FuncMap {
	functions := sprig.HermeticTxtFuncMap()
	has := functions["has"].(func(any, any) bool)
	maps.Copy(functions, template.FuncMap{
		// These are built in, and are named here so that the limits cover them.
		"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,

		"randInt": func(lowest, _ int) int { return lowest },
		"has": func(wanted, list any) bool {
			if addresses, ok := list.(addressRange); ok {
				return addresses.has(fmt.Sprint(wanted))
			}
			return has(wanted, list)
		},
		"toYaml": toYAML, "fromYaml": fromYAML, "toToml": toTOML, "fromTOML": fromTOML,
		"ipInCIDR": addressesIn, "ipFamily": ipFamily, "isIP": isIP,
		"pow": math.Pow, "toBool": toBool, "unquote": unquote, "toLowerByteUnit": toLowerByteUnit,
		"subtractList": subtractList, "mapToNamedStringArgs": namedArguments,
		"getStringSlice": func(groups map[string][]string, name string) []string { return groups[name] },
	})
	return functions
}

func toYAML(value any) string {
	text, _ := yaml.Marshal(value) // kk prints nothing for a value that YAML cannot hold
	return strings.TrimSpace(string(text))
}

func fromYAML(text string) (value any, err error) {
	err = yaml.Unmarshal([]byte(text), &value)
	return value, err
}

func toTOML(value any) string {
	text, _ := toml.Marshal(value) // as in toYAML
	return string(text)
}

func fromTOML(text string) (value any, err error) {
	err = toml.Unmarshal([]byte(text), &value)
	return value, err
}

func toBool(value any) (bool, error) {
	switch value.(type) {
	case bool, string:
		return strconv.ParseBool(fmt.Sprint(value))
	case int, int64, float64:
		return !reflect.ValueOf(value).IsZero(), nil
	}
	return false, fmt.Errorf("cannot convert %T to bool", value)
}

func unquote(value any) string {
	text, _ := value.(string)
	if bare, err := strconv.Unquote(text); err == nil {
		return bare
	}
	return text
}

var binaryUnit = regexp.MustCompile(`^\d+[KMGTPE]i$`)

// toLowerByteUnit turns Kubernetes' 5Mi into Docker's 5m.
func toLowerByteUnit(size string) string {
	if !binaryUnit.MatchString(size) {
		return size
	}
	return strings.ToLower(strings.TrimSuffix(size, "i"))
}

func subtractList(list, unwanted any) ([]any, error) {
	items, isList := itemsOf(list)
	drop, isAlsoList := itemsOf(unwanted)
	if !isList || !isAlsoList {
		return nil, errors.New("subtractList takes two lists")
	}
	return slices.DeleteFunc(items, func(item any) bool { return slices.Contains(drop, item) }), nil
}

func itemsOf(list any) (items []any, isList bool) {
	value := reflect.ValueOf(list)
	if value.Kind() != reflect.Slice {
		return nil, list == nil
	}
	items = make([]any, value.Len())
	for i := range items {
		items[i] = value.Index(i).Interface()
	}
	return items, true
}

// namedArguments turns a map into kubeadm's list of extra arguments.
func namedArguments(value any) []map[string]string {
	arguments := []map[string]string{}
	byName, _ := value.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		arguments = append(arguments, map[string]string{"name": name, "value": fmt.Sprint(byName[name])})
	}
	return arguments
}

func isIP(address string) bool {
	if host, _, err := net.SplitHostPort(address); err == nil {
		address = host
	}
	return net.ParseIP(strings.Trim(address, "[]")) != nil
}

func ipFamily(text string) (string, error) {
	address := net.ParseIP(text)
	if address == nil {
		address, _, _ = net.ParseCIDR(text)
	}
	switch {
	case address == nil:
		return "", fmt.Errorf("%s is not ip or cidr", text)
	case address.To4() == nil:
		return "IPv6", nil
	}
	return "IPv4", nil
}

// addressRange stands for kk's list of every address in a network, which can have millions.
// It holds the first few and the last, and knows what lies between them.
type addressRange []string

func (r addressRange) has(text string) bool {
	address, err := netip.ParseAddr(text)
	if err != nil || len(r) == 0 {
		return false
	}
	return address.Compare(netip.MustParseAddr(r[0])) >= 0 && address.Compare(netip.MustParseAddr(r[len(r)-1])) <= 0
}

// addressesIn returns the host addresses of the first of some networks that commas separate.
func addressesIn(networks string) addressRange {
	const listed = 32
	text, _, _ := strings.Cut(networks, ",")
	network, err := netip.ParsePrefix(strings.TrimSpace(text))
	if err != nil {
		return nil
	}
	first := network.Masked().Addr()
	octets := first.AsSlice()
	for bit := network.Bits(); bit < first.BitLen(); bit++ {
		octets[bit/8] |= 0x80 >> (bit % 8)
	}
	last, _ := netip.AddrFromSlice(octets)
	if first.Is4() && !network.IsSingleIP() {
		first, last = first.Next(), last.Prev()
	}
	if last.Less(first) {
		return nil
	}
	var addresses addressRange
	for address := first; address.Less(last) && len(addresses) < listed; address = address.Next() {
		addresses = append(addresses, address.String())
	}
	return append(addresses, last.String())
}
