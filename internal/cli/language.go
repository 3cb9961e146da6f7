package cli

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/base/words"
)

// chooseLanguage takes --lang out of the arguments, wherever it stands, since even --help and a usage error need it.
func (env *environment) chooseLanguage() error {
	words.Speak(words.LanguageOf(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG"))))
	var rest []string
	for i := 0; i < len(env.args); i++ {
		arg := env.args[i]
		value, isAttached := strings.CutPrefix(arg, "--lang=")
		switch {
		case isAttached:
		case arg == "--lang" && i+1 < len(env.args):
			i++
			value = env.args[i]
		default:
			rest = append(rest, arg)
			continue
		}
		if !slices.Contains([]words.Language{words.English, words.Chinese}, words.Language(value)) {
			return words.Errorf("unknown language %q; give en or zh", value)
		}
		env.lang = value
		words.Speak(words.Language(value))
	}
	env.args = rest
	return nil
}

// defineLanguage declares --lang for --help and completion. chooseLanguage reads the flag.
func defineLanguage(flags *pflag.FlagSet) {
	flags.String("lang", "", words.Sprintf("the output `LANGUAGE`, en or zh (default: that of the locale); JSON and YAML are always English"))
}
