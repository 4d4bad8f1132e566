// Package usertext owns text from people: files as they really save them, words as
// they mistype them, and others' text made safe to print. It also writes times as they type them.
package usertext

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// lineEnds covers all that editors show as a new line. Left alone, the rarer
// ones would let a comment swallow the settings after it.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")

// Decode returns a file's text as UTF-8, with no byte order mark and with Unix line ends.
func Decode(data []byte) (string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return lineEnds.Replace(string(text)), err
}

// oddSpace matches what looks like a space or like nothing, and is not a space to TOML.
var oddSpace = regexp.MustCompile(`[^\P{Zs} ]|[\x{200B}\x{FEFF}]`)

// ErrOddSpace is the flaw of a line that was pasted from a page or a word processor.
var ErrOddSpace = errors.New("this line has a no-break or other special space")

// Flaw names what is wrong with a line that did not parse, if the cause is how
// it was saved or pasted, which its author cannot see. Otherwise it returns nil.
func Flaw(line string) error {
	switch {
	case !utf8.ValidString(line) || strings.ContainsRune(line, 0):
		return errors.New("this is not UTF-8 text; save the file as UTF-8")
	case strings.HasPrefix(line, `{\rtf`):
		return errors.New("this is rich text; save the file as plain text")
	}
	if space := oddSpace.FindString(line); space != "" {
		return fmt.Errorf("%w (%U); type it again with plain spaces", ErrOddSpace, []rune(space)[0])
	}
	return nil
}
