package settings

import (
	"os"
	"strings"

	"github.com/urfave/cli/v2"
)

// withheld holds the entries that Withhold took out of the environment.
var withheld []string

// Withhold takes secrets out of the environment, so that no program that we start
// inherits them. Call it before any other goroutine runs.
func Withhold(isSecret func(name string) bool) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); isSecret(name) {
			withheld = append(withheld, entry)
			_ = os.Unsetenv(name) // it cannot fail on Unix
		}
	}
}

// Environ is the user's whole environment, with what was withheld.
func Environ() []string { return append(os.Environ(), withheld...) }

// Mentions returns every value that the user gave a repeatable flag: on the command
// line, in its variable and under any heading of the file, whichever of them wins.
func Mentions(c *cli.Context, name string) []string {
	values := append([]string{os.Getenv(Variable(name))}, c.StringSlice(name)...)
	file, _ := load(c.App.Commands) // Apply has reported any mistake
	for _, entry := range file.entries {
		if entry.name == name {
			values = append(values, entry.values...)
		}
	}
	return values
}
