package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/fsutil"
	"github.com/qedmesh/qedmesh/internal/usertext"
)

// maxBytes bounds the config file.
const maxBytes = 64 << 10

// file is the config file, with every key checked against the commands' flags.
type file struct {
	path    string
	entries []entry
}

// entry is one key of the file.
type entry struct {
	table  string // the command that it is for, or empty for all
	name   string
	values []string
	list   bool
	line   int
}

func load(commands []*cli.Command) (file, error) {
	path, err := Path()
	if err != nil {
		return file{}, nil // a user with no home directory has no config file
	}
	f := file{path: path}
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return f, checkMisnamed(path)
	} else if err != nil {
		return f, fault.Usagef("read the config file: %w", err)
	}
	var line int
	f.entries, line, err = parse(text)
	if err != nil {
		return f, f.errorAt(line, err)
	}
	keys := keysOf(commands)
	for _, entry := range f.entries {
		if err := keys.check(entry); err != nil {
			return f, f.errorAt(entry.line, err)
		}
	}
	return f, nil
}

func readText(path string) (string, error) {
	data, err := fsutil.ReadAtMost(path, maxBytes+1)
	if err != nil {
		return "", err
	}
	if len(data) > maxBytes {
		return "", fmt.Errorf("%s is over %d KiB; is it the right file?", path, maxBytes>>10)
	}
	return usertext.Decode(data)
}

// checkMisnamed reports settings that exist but would not be read.
func checkMisnamed(path string) error {
	if target, err := os.Readlink(path); err == nil {
		return fault.Usagef("%s links to %s, which does not exist; mend or remove the link", path, target)
	}
	stem := strings.TrimSuffix(path, ".toml")
	others := []string{path + ".txt", path + ".rtf", stem + ".txt", stem + ".rtf"}
	if os.Getenv("XDG_CONFIG_HOME") == "" { // where a Mac's user may well have put it
		others = append(others, expandHome("~/.config/qedmesh/config.toml"))
	}
	for _, other := range others {
		if fsutil.Exists(other) {
			return fault.Usagef("%s is not read; save it as plain text, named %s", other, path)
		}
	}
	return nil
}

// find returns the entry for a flag: that of the first command that has one, or
// of a command above it, or else that for all commands.
func (f file) find(name string, commands ...string) (entry, bool) {
	var tables []string
	for _, command := range commands {
		tables = append(tables, lineage(command)...)
	}
	for _, table := range append(tables, "") {
		if i := slices.IndexFunc(f.entries, func(e entry) bool { return e.table == table && e.name == name }); i >= 0 {
			return f.entries[i], true
		}
	}
	return entry{}, false
}

// lineage lists a command and those above it: "lease.acquire", "lease".
func lineage(command string) []string {
	if dot := strings.LastIndexByte(command, '.'); dot >= 0 {
		return append([]string{command}, lineage(command[:dot])...)
	}
	return []string{command}
}

func (f file) errorAt(line int, err error) error {
	return fault.Usagef("%s, line %d: %w", f.path, line, err)
}
