package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// flagsFirst moves a command's flags before its arguments, since the cli
// library stops reading flags at the first argument.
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

// inheritFlags gives a subcommand the common flags that stood before its name,
// as in `invite --data DIR revoke ID`, which its own would otherwise hide.
func inheritFlags(c *cli.Context) error {
	parent := c.Lineage()[1]
	for _, flag := range commonFlags() {
		if name := flag.Names()[0]; !c.IsSet(name) && slices.Contains(parent.LocalFlagNames(), name) {
			if err := c.Set(name, parent.String(name)); err != nil {
				return err
			}
		}
	}
	return nil
}
