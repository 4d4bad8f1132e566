package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/usertext"
)

func badUsage(c *cli.Context, err error, _ bool) error {
	if name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -"); unknown {
		var names []string
		for _, flag := range c.Command.VisibleFlags() {
			names = append(names, "--"+flag.Names()[0])
		}
		err = fmt.Errorf("there is no flag --%s%s", name, usertext.Guess(name, names))
	}
	return fault.Usagef("%w; see `%s --help`", err, c.Command.HelpName)
}

func unknownCommand(c *cli.Context) error {
	var names []string
	for _, command := range c.Command.VisibleCommands() {
		names = append(names, command.Name)
	}
	name := c.Args().First()
	return fault.Usagef("there is no command %q%s; `%s --help` lists them", withoutSecret(name), usertext.Guess(name, names), c.Command.HelpName)
}

func strayArgument(c *cli.Context) error {
	word, advice := c.Args().First(), "see `"+c.Command.HelpName+" --help`"
	if _, err := time.ParseDuration(word); err == nil && takesValue(c.Command, "for") {
		advice = "write --for " + word
	} else if word != withoutSecret(word) {
		advice = "to use an invite, type `qedmesh join INVITE`, or in a clone `qedmesh run --invite INVITE`"
	}
	return fault.Usagef("%s takes no argument such as %q; %s", c.Command.HelpName, withoutSecret(word), advice)
}

// withoutSecret keeps an invite out of an error, which people paste into chats.
func withoutSecret(word string) string {
	if strings.HasPrefix(strings.ToLower(word), "qedmesh1-") {
		return "qedmesh1-…"
	}
	return word
}
