package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize/english"
	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/qedmesh/qedmesh/internal/usertext"
)

// plain makes others' text safe to print.
func plain(text string) string { return usertext.Plain(text) }

// plainLines is plain, but keeps line breaks.
func plainLines(text string) string { return usertext.PlainLines(text) }

// printLine prints one line of plain text. It drops errors, since a reader that has gone is no reason to stop proving.
func printLine(w io.Writer, format string, args ...any) {
	_, _ = fmt.Fprintln(w, plain(fmt.Sprintf(format, args...)))
}

// say prints one line on stdout.
func say(format string, args ...any) { printLine(os.Stdout, format, args...) }

// printJSON prints a value on stdout, as one line.
func printJSON[T any](value T) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// count writes "1 goal" or "3 goals".
func count(n int, noun string) string { return english.Plural(n, noun, "") }

// terminalWidth returns the columns of stdout. It returns false for a pipe, a dumb terminal or NO_COLOR.
func terminalWidth() (int, bool) {
	width, _, err := term.GetSize(int(os.Stdout.Fd()))
	return width, err == nil && width > 0 && os.Getenv("TERM") != "dumb" && os.Getenv("NO_COLOR") == ""
}

// shorten cuts text to at most width characters.
func shorten(text string, width int) string { return usertext.Shorten(text, width) }

// shellWord quotes text so that the user can paste it into a shell.
func shellWord(text string) string {
	safe := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("/._-:", r)
	}
	if text != "" && strings.TrimFunc(text, safe) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// printResult ends a command. Unless it has failed, it prints value as JSON or calls printText, as --json says.
func printResult[T any](c *cli.Context, value T, err error, printText func()) error {
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return printJSON(value)
	}
	printText()
	return nil
}
