package identity

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gapready/gapready/internal/base/arch"
	"github.com/gapready/gapready/osdetect"
)

// spellings maps a word in a file name to the distribution. Whole words only: "rockylinux" contains "kylin".
var spellings = map[string]Identity{
	"centos":       {Distribution: "centos", Family: osdetect.RPM},
	"centosstream": {Distribution: "centos", Family: osdetect.RPM},
	"rhel":         {Distribution: "rhel", Family: osdetect.RPM},
	"redhat":       {Distribution: "rhel", Family: osdetect.RPM},
	"rocky":        {Distribution: "rocky", Family: osdetect.RPM},
	"rockylinux":   {Distribution: "rocky", Family: osdetect.RPM},
	"alma":         {Distribution: "almalinux", Family: osdetect.RPM},
	"almalinux":    {Distribution: "almalinux", Family: osdetect.RPM},
	"ol":           {Distribution: "ol", Family: osdetect.RPM},
	"oracle":       {Distribution: "ol", Family: osdetect.RPM},
	"oraclelinux":  {Distribution: "ol", Family: osdetect.RPM},
	"anolis":       {Distribution: "anolis", Family: osdetect.RPM},
	"anolisos":     {Distribution: "anolis", Family: osdetect.RPM},
	"kylin":        {Distribution: "kylin"},
	"kylinv":       {Distribution: "kylin"},
	"openeuler":    {Distribution: "openeuler", Family: osdetect.RPM},
	"uos":          {Distribution: "uos"},
	"uniontechos":  {Distribution: "uos"},
	"tencentos":    {Distribution: "tencentos", Family: osdetect.RPM},
	"opencloudos":  {Distribution: "opencloudos", Family: osdetect.RPM},
	"alinux":       {Distribution: "alinux", Family: osdetect.RPM},
	"aliyunlinux":  {Distribution: "alinux", Family: osdetect.RPM},
	"bclinux":      {Distribution: "bclinux", Family: osdetect.RPM},
	"bigcloud":     {Distribution: "bclinux", Family: osdetect.RPM},
	"euleros":      {Distribution: "euleros", Family: osdetect.RPM},
	"neokylin":     {Distribution: "neokylin", Family: osdetect.RPM},
	"amzn":         {Distribution: "amzn", Family: osdetect.RPM},
	"amazonlinux":  {Distribution: "amzn", Family: osdetect.RPM},
	"fedora":       {Distribution: "fedora", Family: osdetect.RPM},
	"el":           {Family: osdetect.RPM},
	"ubuntu":       {Distribution: "ubuntu", Family: osdetect.Debian},
	"ubuntukylin":  {Distribution: "ubuntu", Family: osdetect.Debian},
	"debian":       {Distribution: "debian", Family: osdetect.Debian},
}

type namePatterns struct{ arch, word, version, servicePack, edition *regexp.Regexp }

var patterns = sync.OnceValue(func() namePatterns {
	return namePatterns{
		arch: archPattern(),
		word: regexp.MustCompile(`[a-z]+`),
		// A date is not a version. Oracle writes 8.5 as R8-U5, and NeoKylin 7.6 as V7Update6.
		version:     regexp.MustCompile(`^[^0-9]*(\d{1,2}|20\d\d)(?:(?:\.|-u|update)(\d{1,2})(?:\.(\d{1,2}))?)?(?:\D|$)`),
		servicePack: regexp.MustCompile(`sp[-_]?(1\d|\d)(?:[-_](?:general-release-)?(2403))?`),
		// UOS writes it after the series or after the update: 20e, 20-1060e.
		edition: regexp.MustCompile(`\b(?:20|10\d\d(?:u\d)?)([ae])\b`),
	}
})

// archPattern finds the longest name of an architecture, but none so short that it may be a part of any word or number.
func archPattern() *regexp.Regexp {
	var names []string
	for _, known := range arch.All {
		names = append(names, known.Names()...)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return len(name) <= len("arm") })
	pattern := regexp.MustCompile(strings.Join(names, "|"))
	pattern.Longest()
	return pattern
}

// FromName reads what a path says of an image, under any published name. The file name
// speaks first; for "rocky/9/repo.iso" the folders tell the system.
func FromName(name string) Identity {
	name = strings.ToLower(name)
	id := fromWords(path.Base(name))
	if id.Series == "" && id.Distribution == "" {
		whole := fromWords(name)
		if whole.Series == "" { // such as /home/centos
			whole = Identity{Arch: whole.Arch}
		}
		whole.Arch = cmp.Or(id.Arch, whole.Arch)
		id = whole
	}
	id.FileName = path.Base(name)
	return id
}

func fromWords(name string) Identity {
	p := patterns()
	named, _ := arch.Named(p.arch.FindString(name))
	name = strings.ReplaceAll(p.arch.ReplaceAllString(name, "-"), "k8s", "-") // their digits are no version
	var id Identity
	for _, word := range p.word.FindAllStringIndex(name, -1) {
		if known, ok := spellings[name[word[0]:word[1]]]; ok {
			id = known
			id.Series, id.Release = versionIn(name[word[1]:], id.Distribution)
			break
		}
	}
	id.Arch = named.Go
	return id
}

func versionIn(text, distribution string) (series, release string) {
	match := patterns().version.FindStringSubmatch(text)
	if match == nil {
		return "", ""
	}
	if isYear := len(match[1]) == 4; isYear && distribution != "amzn" {
		return "", ""
	}
	numbers := slices.DeleteFunc(match[1:], func(number string) bool { return number == "" })
	release = strings.Join(numbers, ".")
	switch distribution {
	case "ubuntu":
		if len(numbers) < 2 {
			return "", ""
		}
		return numbers[0] + "." + numbers[1], release
	case "kylin":
		release = "V" + numbers[0] + servicePackIn(text)
		return release, release
	case "openeuler", "euleros":
		release += servicePackIn(text)
		return release, release
	case "bclinux":
		if len(numbers[0]) == 2 && len(numbers) > 1 { // the line that is named by its date
			return numbers[0] + "." + numbers[1], release
		}
	case "uos":
		if edition := patterns().edition.FindStringSubmatch(strings.ReplaceAll(text, "_", "-")); edition != nil {
			return numbers[0] + edition[1], release + edition[1]
		}
	}
	return numbers[0], release
}

// servicePackIn returns " SP3", " SP3-2403", Kylin's " GFB", or nothing.
func servicePackIn(text string) string {
	if strings.Contains(text, "gfb") {
		return " GFB"
	}
	pack := patterns().servicePack.FindStringSubmatch(text)
	if pack == nil {
		return ""
	}
	return strings.TrimSuffix(" SP"+pack[1]+"-"+pack[2], "-")
}

// Nearer orders two releases of one series for a node: the nearest that is not older first,
// then the nearest older, then one that is not known.
func Nearer(node, a, b string) int {
	const notOlder, older, unknown = 0, 1, 2
	rank := func(release string) int {
		switch {
		case release == "":
			return unknown
		case Compare(release, node) < 0:
			return older
		}
		return notOlder
	}
	if rank(a) != rank(b) {
		return rank(a) - rank(b)
	}
	if rank(a) == older {
		return Compare(b, a)
	}
	return Compare(a, b)
}

// Compare orders releases by their numbers, so that 7.10 follows 7.9 and 9.0 equals 9.
func Compare(a, b string) int { return slices.Compare(numbersIn(a), numbersIn(b)) }

func numbersIn(release string) []int {
	var numbers []int
	for _, field := range strings.FieldsFunc(release, func(r rune) bool { return r < '0' || r > '9' }) {
		number, _ := strconv.Atoi(field) // one that overflows sorts last
		numbers = append(numbers, number)
	}
	for len(numbers) > 0 && numbers[len(numbers)-1] == 0 {
		numbers = numbers[:len(numbers)-1]
	}
	return numbers
}
