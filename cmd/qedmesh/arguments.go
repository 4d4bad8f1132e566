package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/usertext"
)

// flagsFirst moves a command's flags before its arguments, since the cli library reads no flag after an argument.
func flagsFirst(commands []*cli.Command, args []string) []string {
	var command *cli.Command
	names := 1
	for ; names < len(args); names++ {
		at := slices.IndexFunc(commands, func(c *cli.Command) bool { return c.HasName(args[names]) })
		if at < 0 {
			break
		}
		command, commands = commands[at], commands[at].Subcommands
	}
	if command == nil {
		return args
	}
	var flags, arguments []string
	for rest := args[names:]; len(rest) > 0; rest = rest[1:] {
		switch word := rest[0]; {
		case word == "--":
			return slices.Concat(args[:names], flags, []string{"--"}, arguments, rest[1:])
		case len(word) < 2 || word[0] != '-':
			arguments = append(arguments, word)
		case !takesValue(command, strings.TrimLeft(word, "-")):
			flags = append(flags, word)
		case len(rest) == 1: // its value is missing, which the library reports if nothing follows
			return slices.Concat(args[:names], flags, rest)
		default:
			flags, rest = append(flags, word, rest[1]), rest[1:]
		}
	}
	return slices.Concat(args[:names], flags, arguments)
}

func takesValue(command *cli.Command, name string) bool {
	return slices.ContainsFunc(command.Flags, func(flag cli.Flag) bool {
		documented, ok := flag.(cli.DocGenerationFlag)
		return ok && documented.TakesValue() && slices.Contains(flag.Names(), name)
	})
}

// inheritFlags passes to a subcommand the common flags that came before its name, as in `invite --data DIR revoke ID`.
func inheritFlags(c *cli.Context) error {
	parent := c.Lineage()[1]
	for _, flag := range commonFlags() {
		if name := flag.Names()[0]; !c.IsSet(name) && slices.Contains(parent.LocalFlagNames(), name) {
			values := []string{parent.String(name)}
			if _, repeats := flag.(*cli.StringSliceFlag); repeats {
				values = parent.StringSlice(name)
			}
			for _, value := range values {
				if err := c.Set(name, value); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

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
	if _, err := usertext.ParseDuration(word); err == nil && takesValue(c.Command, "for") {
		advice = "write --for " + word
	} else if word != withoutSecret(word) {
		advice = "to use an invite, type `qedmesh join INVITE`, or in a clone `qedmesh run --invite INVITE`"
	}
	return fault.Usagef("%s takes no argument such as %q; %s", c.Command.HelpName, withoutSecret(word), advice)
}

// withoutSecret hides an invite, since people paste errors into chats.
func withoutSecret(word string) string {
	if strings.HasPrefix(strings.ToLower(word), "qedmesh1-") {
		return "qedmesh1-…"
	}
	return word
}
