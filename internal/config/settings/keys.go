package settings

import (
	"fmt"
	"maps"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/usertext"
)

// keys maps each table to the keys that it may hold: the flags of its command
// and of the commands under it. The empty table is the top of the file.
type keys map[string][]string

func keysOf(commands []*cli.Command) keys {
	k := keys{}
	k.add("", commands)
	return k
}

func (k keys) add(prefix string, commands []*cli.Command) {
	for _, command := range commands {
		if command.Name == "help" {
			continue
		}
		for _, flag := range command.Flags {
			if name := flag.Names()[0]; name != "help" {
				for _, table := range append(lineage(prefix+command.Name), "") {
					k[table] = append(k[table], name)
				}
			}
		}
		k.add(prefix+command.Name+".", command.Subcommands)
	}
}

func (k keys) check(e entry) error {
	names, ok := k[e.table]
	switch {
	case slices.Contains(names, e.name):
		return nil
	case !ok:
		if near, ok := usertext.Nearest(e.table, slices.Sorted(maps.Keys(k))); ok {
			return fmt.Errorf("%q is under %q, which is not a command; did you mean [%s]?", e.name, e.table, near)
		}
		return fmt.Errorf("%q is under %q, which is not a command; remove that heading", e.name, e.table)
	case slices.Contains(k[""], e.name):
		return fmt.Errorf("%q is not a flag of %s; move it above the first [heading]", e.name, e.table)
	}
	if near, ok := usertext.Nearest(e.name, k[""]); ok {
		return fmt.Errorf("unknown key %q; did you mean %q?", e.name, near)
	}
	return fmt.Errorf("unknown key %q; the keys are the flags that `qedmesh COMMAND --help` lists", e.name)
}
