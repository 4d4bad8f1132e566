package lake

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/verify/worker"
)

var (
	// leanArgument matches the arguments of lean that change what a file means.
	leanArgument = regexp.MustCompile(` (?:-D ?([^ =]+)=(\S*)|--load-dynlib[= ](\S+)|--plugin[= ](\S+))`)
	setupFile    = regexp.MustCompile(` --setup (.+) --version$`)
)

// addLeanArgs completes a file's setup with the moreLeanArgs of its group.
func (ss *setups) addLeanArgs(ctx context.Context, group, file string, setup *worker.Setup) error {
	command, known := ss.leanCommands[group]
	if !known {
		var err error
		command, err = ss.lake.leanCommand(ctx, file)
		if err != nil {
			return err
		}
		if !strings.Contains(command, ManifestName+" --setup ") { // or it does not speak for the group
			ss.leanCommands[group] = command
		}
	}
	applyLeanArgs(command, setup)
	return nil
}

// leanCommand returns the command that `lake lean` logs for a file, which is the only
// place where Lake tells its moreLeanArgs. That needs a file whose imports build:
// any other gets the package's, as one outside every library does.
func (r *runner) leanCommand(ctx context.Context, file string) (string, error) {
	var said outcome
	for _, probe := range []string{file, ManifestName} {
		var err error
		said, err = r.run(ctx, r.root.Lake, "--verbose", "lean", probe, "--", "--version")
		if err != nil {
			return "", err
		}
		for line := range strings.SplitSeq(said.log(), "\n") {
			if m := setupFile.FindStringSubmatch(line); m != nil && said.ok {
				r.removeTemporary(m[1])
				return strings.Clone(line), nil
			}
		}
	}
	return "", fault.Usagef("lean does not take the lakefile's moreLeanArgs: %s", firstError(said.log()))
}

// removeTemporary removes a file that Lake left behind. A confined Lake is not believed about its folder.
func (r *runner) removeTemporary(path string) {
	if !r.trusted {
		path = filepath.Join(r.root.Lake, ".lake", filepath.Base(path))
	}
	_ = os.Remove(path)
}

// applyLeanArgs adds the options, libraries and plugins in a command to a setup. As in lean, leanOptions override -D.
func applyLeanArgs(command string, setup *worker.Setup) {
	options := map[string]json.RawMessage{}
	for _, m := range leanArgument.FindAllStringSubmatch(command, -1) {
		switch option, value, library, plugin := m[1], m[2], m[3], m[4]; {
		case option != "":
			options[option], _ = json.Marshal(value) // a string, which Lean reads by the option's type
		case library != "":
			setup.Dynlibs = append(setup.Dynlibs, library)
		default:
			quoted, _ := json.Marshal(plugin)
			setup.Plugins = append(setup.Plugins, quoted)
		}
	}
	maps.Copy(options, setup.Options)
	setup.Options = options
}
