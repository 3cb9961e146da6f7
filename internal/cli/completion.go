package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/manifests"
)

// completion is what a shell offers for a flag's value or for an argument.
type completion struct {
	words          []string
	files, folders bool
}

// completionOf returns the completion for a value, by the placeholder that the help gives it.
func completionOf(placeholder string) completion {
	switch strings.Trim(placeholder, "[].") {
	case "DIR", "BUNDLE":
		return completion{folders: true}
	case "FILE", "PATH", "INVENTORY", "SOURCE", "NEW.iso":
		return completion{files: true}
	case "FORMAT":
		return completion{words: formatNames()}
	case "ARCH":
		return completion{words: []string{"amd64", "arm64"}}
	}
	return completion{}
}

func completionOfFlag(flag *pflag.Flag) completion {
	placeholder, _ := pflag.UnquoteUsage(flag)
	c := completionOf(placeholder)
	switch flag.Name {
	case "profile":
		c.files = true
		for _, manifest := range manifests.Builtin() {
			c.words = append(c.words, manifest.Name)
		}
	case "ignore":
		for _, id := range report.IDs() {
			c.words = append(c.words, string(id))
		}
	}
	return c
}

func completionOfArguments(c command) completion {
	return completionOf(c.args[strings.LastIndexByte(c.args, ' ')+1:])
}

func spellings(flag *pflag.Flag) []string {
	if flag.Shorthand == "" {
		return []string{"--" + flag.Name}
	}
	return []string{"-" + flag.Shorthand, "--" + flag.Name}
}

// BashCompletion returns a script for bash 4.2 and later, which does not need the bash-completion package.
func BashCompletion() string {
	var names []string
	var cases strings.Builder
	for _, c := range commands() {
		names = append(names, c.name)
		all := []string{"--help"}
		flags, _ := c.flags()
		flags.VisitAll(func(flag *pflag.Flag) {
			all = append(all, "--"+flag.Name)
			if flag.NoOptDefVal == "" {
				pattern := c.name + ":" + strings.Join(spellings(flag), " | "+c.name+":")
				fmt.Fprintf(&cases, "    %s) %s ;;\n", pattern, completionOfFlag(flag).bash())
			}
		})
		fmt.Fprintf(&cases, "    %s:*) flags=%s %s ;;\n", c.name, words.Quote(strings.Join(all, " ")), completionOfArguments(c).bash())
	}
	return fmt.Sprintf(bashScript, strings.Join(names, " "), cases.String())
}

func (c completion) bash() string {
	paths := ""
	if c.files {
		paths = "file"
	} else if c.folders {
		paths = "directory"
	}
	return fmt.Sprintf("words=%s paths=%s", words.Quote(strings.Join(c.words, " ")), paths)
}

const bashScript = `# bash completion for gapready, generated from its flags.
_gapready() {
  local current=$2 previous=$3 commands='%s' flags= words= paths= match
  # bash splits --flag=value into three words.
  [[ $current == = ]] && current=
  [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD-2]}
  case ${COMP_WORDS[1]}:$previous in
%s    help:help) words=$commands ;;
  esac
  if ((COMP_CWORD == 1)); then
    flags='--help --version' words=$commands paths=
  fi
  if [[ $flags && ($current == -* || ! $words$paths) ]]; then
    words=$flags paths=
  fi
  COMPREPLY=($(compgen -W "$words" -- "$current"))
  if [[ $paths ]]; then
    compopt -o filenames
    while IFS= read -r match; do COMPREPLY+=("$match"); done < <(compgen -A "$paths" -- "$current")
  fi
}
complete -F _gapready gapready
`

// ZshCompletion returns the function _gapready.
func ZshCompletion() string {
	var list, cases strings.Builder
	for _, c := range commands() {
		fmt.Fprintf(&list, "  %s\n", words.Quote(c.name+":"+c.summary))
		specs := []string{"'(- *)--help[show the flags and examples]'"}
		flags, _ := c.flags()
		flags.VisitAll(func(flag *pflag.Flag) {
			for _, spelling := range spellings(flag) {
				specs = append(specs, words.Quote(zshSpec(flag, spelling)))
			}
		})
		if c.maxArgs != 0 {
			position := map[bool]string{true: "*", false: "1"}[c.maxArgs < 0]
			specs = append(specs, words.Quote(position+":path:"+completionOfArguments(c).zsh()))
		}
		fmt.Fprintf(&cases, "  %s)\n    _arguments -S \\\n      %s\n    ;;\n", c.name, strings.Join(specs, " \\\n      "))
	}
	return fmt.Sprintf(zshScript, list.String(), cases.String())
}

func zshSpec(flag *pflag.Flag, spelling string) string {
	escape := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, ":", `\:`, "$", `\$`, "`", "").Replace
	placeholder, usage := pflag.UnquoteUsage(flag)
	if _, repeatable := flag.Value.(pflag.SliceValue); repeatable {
		spelling = "*" + spelling
	}
	if flag.NoOptDefVal != "" {
		return fmt.Sprintf("%s[%s]", spelling, escape(usage))
	}
	return fmt.Sprintf("%s=[%s]:%s:%s", spelling, escape(usage), escape(placeholder), completionOfFlag(flag).zsh())
}

func (c completion) zsh() string {
	list := "(" + strings.Join(c.words, " ") + ")"
	switch {
	case c.words != nil && c.files:
		return `_alternative "names\:name\:` + list + `" "files\:file\:_files"`
	case c.words != nil:
		return list
	case c.files:
		return "_files"
	case c.folders:
		return "_files -/"
	}
	return " "
}

const zshScript = `#compdef gapready
# zsh completion for gapready, generated from its flags.

local -a subcommands=(
%s)
if ((CURRENT == 2)) && [[ $PREFIX == -* ]]; then
  compadd -- --help --version
  return
elif ((CURRENT == 2)) || [[ $words[2] == help ]]; then
  _describe command subcommands
  return
fi
shift words
((CURRENT--))
case $words[1] in
%sesac
`
