package words

import "fmt"

// Sprintf words a message for a person. Every such message goes through here, as one constant format
// that is a whole sentence or clause, so that it can be translated. Its arguments are names, figures,
// commands and whole causes, never a part of its own grammar.
func Sprintf(format string, args ...any) string {
	if translated := translate(format); translated != format {
		return fmt.Sprintf(translated, args...)
	}
	return fmt.Sprintf(format, args...) // passed on as it came, so that go vet checks every caller
}

// Errorf is Sprintf for an error, and takes %w.
func Errorf(format string, args ...any) error {
	if translated := translate(format); translated != format {
		return fmt.Errorf(translated, args...)
	}
	return fmt.Errorf(format, args...)
}

// Plural is Sprintf with a format for a count of one, and another for every other count.
// Both take the same arguments; the count is not among them unless it is passed again.
func Plural(count int, one, other string, args ...any) string {
	if count == 1 && Spoken() == English {
		return Sprintf(one, args...)
	}
	return Sprintf(other, args...)
}

// Error is a sentinel error. It is a constant, and is worded only when it is shown.
type Error string

func (e Error) Error() string { return translate(string(e)) }

// Text is a message in a table. Like Error, it is worded only when it is shown.
type Text string

func (t Text) String() string { return translate(string(t)) }

// Sentence makes a sentence of a clause that was worded elsewhere.
func Sentence(clause string) string { return Sprintf("%s.", clause) }

// Join puts whole sentences one after the other.
func Join(first string, more ...string) string {
	for _, sentence := range more {
		first = Sprintf("%s %s", first, sentence)
	}
	return first
}

// Say is Sprintf for a template, whose formats are found in the template's own text.
func Say(format string, args ...any) string { return Sprintf(format, args...) }
