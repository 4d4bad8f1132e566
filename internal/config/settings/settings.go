// Package settings owns the user's own settings. Every flag of every command
// can also be given as a QEDMESH_* variable or as a key in config.toml, and
// wins in that order.
package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/fault"
)

// Path returns where the config file is, whether or not it exists.
func Path() (string, error) {
	dir, err := os.UserConfigDir()
	if chosen := os.Getenv("XDG_CONFIG_HOME"); filepath.IsAbs(chosen) { // on macOS too, as for the data directory
		dir, err = chosen, nil
	}
	return filepath.Join(dir, "qedmesh", "config.toml"), err
}

// Variable returns the environment variable that stands for a flag.
func Variable(flag string) string {
	return "QEDMESH_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// Apply fills each flag that the command line left out, from its variable or
// else from the config file. It is a cli.BeforeFunc for a command that has no
// subcommands.
func Apply(c *cli.Context) error {
	file, err := load(c.App.Commands)
	if err != nil {
		return err
	}
	command := commandOf(c)
	for _, flag := range c.Command.Flags {
		name := flag.Names()[0]
		if name == "help" || c.IsSet(name) {
			continue
		}
		if text := os.Getenv(Variable(name)); text != "" {
			if err := c.Set(name, text); err != nil {
				return fault.Usagef("%s: %w", Variable(name), explain(flag, text, err))
			}
		} else if entry, ok := file.find(name, command); ok {
			if err := entry.applyTo(c, flag); err != nil {
				return file.errorAt(entry.line, fmt.Errorf("%s: %w", name, err))
			}
			c.App.Metadata[fromFile+name] = true
		}
	}
	return nil
}

// ListForRun returns the values of a repeatable flag as `run` would have them, for
// a command that reports on how a node will run.
func ListForRun(c *cli.Context, name string) ([]string, error) {
	if Given(c, name) {
		return c.StringSlice(name), nil
	}
	file, err := load(c.App.Commands)
	entry, _ := file.find(name, commandOf(c), "run")
	return entry.values, err
}

// Given reports whether a flag came from the command line or its variable, and so will not come again by itself.
func Given(c *cli.Context, name string) bool {
	return c.IsSet(name) && c.App.Metadata[fromFile+name] == nil
}

// fromFile prefixes the App.Metadata key that marks a flag as set by the file.
const fromFile = "settings.file."

// Reread calls set with the present text of each named setting that has one,
// reading the file again. It serves settings that change while a node runs, so
// the [run] table counts under every command, as do variables for which the
// command has no flag.
func Reread(c *cli.Context, names []string, set func(name, text string) error) error {
	file, err := load(c.App.Commands)
	if err != nil {
		return err
	}
	for _, name := range names {
		text, source := os.Getenv(Variable(name)), Variable(name)
		given := text != ""
		if Given(c, name) {
			if flagged := c.String(name); flagged != text || !given {
				text, source, given = flagged, "--"+name, true
			}
		}
		if given {
			if err := set(name, text); err != nil {
				return fault.Usagef("%s: %w", source, err)
			}
		} else if entry, ok := file.find(name, commandOf(c), "run"); ok {
			if err := set(name, strings.Join(entry.values, ", ")); err != nil {
				return file.errorAt(entry.line, fmt.Errorf("%s: %w", name, err))
			}
		}
	}
	return nil
}

// commandOf names the running command as its table does: "lease.acquire".
func commandOf(c *cli.Context) string {
	var names []string
	for _, context := range c.Lineage() {
		if context.Command != nil && context.Command.Name != "" {
			names = append(names, context.Command.Name)
		}
	}
	slices.Reverse(names)
	return strings.Join(names[1:], ".") // the first is the program
}

func (e entry) applyTo(c *cli.Context, flag cli.Flag) error {
	name := flag.Names()[0]
	if _, ok := flag.(*cli.StringSliceFlag); ok {
		// Serialised, so that a comma within one value does not split it.
		return c.Set(name, cli.NewStringSlice(e.values...).Serialize())
	}
	if e.list {
		return errors.New("takes one value, not a list; remove the brackets")
	}
	if err := c.Set(name, e.values[0]); err != nil {
		return explain(flag, e.values[0], err)
	}
	return nil
}

// explain replaces the flag package's bare "parse error" with what to write.
func explain(flag cli.Flag, text string, err error) error {
	switch flag.(type) {
	case *cli.BoolFlag:
		return fmt.Errorf("%q is not a switch; write true or false", text)
	case *cli.IntFlag, *cli.Int64Flag, *cli.UintFlag, *cli.Uint64Flag:
		return fmt.Errorf("%q is not a whole number in range; write one such as 4", text)
	case *cli.Float64Flag:
		return fmt.Errorf("%q is not a number; write one such as 0.5", text)
	case *cli.DurationFlag:
		return fmt.Errorf(`%q is not a duration; write one with its unit, such as "30s", "5m" or "2h"`, text)
	}
	return err
}
