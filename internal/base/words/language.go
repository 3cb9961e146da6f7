package words

import (
	"embed"
	"encoding/json"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"
)

// Language is one that messages can be worded in. Its value is the tag that --lang takes.
type Language string

// The languages.
const (
	English Language = "en"
	Chinese Language = "zh"
)

// inChinese holds for the whole process, since a message is worded wherever its cause is met.
var inChinese atomic.Bool

// Speak sets the language of all messages from now on.
func Speak(language Language) { inChinese.Store(language == Chinese) }

// Spoken is the language that messages are now worded in.
func Spoken() Language {
	if inChinese.Load() {
		return Chinese
	}
	return English
}

// LanguageOf takes a locale such as zh_CN.UTF-8. All output is UTF-8, so a terminal in GBK gets English, which it can show.
func LanguageOf(locale string) Language {
	locale = strings.ToLower(strings.ReplaceAll(locale, "-", ""))
	if strings.HasPrefix(locale, "zh") && strings.Contains(locale, ".utf8") {
		return Chinese
	}
	return English
}

// catalogFiles map English formats to Chinese ones, a file for each package.
//
//go:embed zh/*.json
var catalogFiles embed.FS

var catalog = sync.OnceValue(func() map[string]string {
	formats := map[string]string{}
	names, _ := fs.Glob(catalogFiles, "zh/*.json")
	for _, name := range names {
		data, _ := catalogFiles.ReadFile(name)
		_ = json.Unmarshal(data, &formats) // a test reads every file, and a message that is lost here stays English
	}
	return formats
})

// translate returns the format in the language that is spoken.
//
// x/text/message is not used for this: it prints pid 18305 as "18,305", and takes no %w.
func translate(format string) string {
	if !inChinese.Load() {
		return format
	}
	if translated, found := catalog()[format]; found {
		return translated
	}
	return format
}
