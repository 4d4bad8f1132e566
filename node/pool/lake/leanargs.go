package lake

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/node/fault"
	"github.com/qedmesh/qedmesh/verify/worker"
)

var (
	// leanArgument matches the arguments of lean that change what a file means.
	leanArgument = regexp.MustCompile(` (?:-D ?([^ =]+)=(\S*)|--load-dynlib[= ](\S+)|--plugin[= ](\S+))`)
	setupFile    = regexp.MustCompile(` --setup (.+) --version$`)
)

// hasLeanArgs reports whether the lakefile may give lean arguments of its own.
func (r *runner) hasLeanArgs() bool {
	return slices.ContainsFunc([]string{"lakefile.toml", "lakefile.lean"}, func(name string) bool {
		text, _ := os.ReadFile(filepath.Join(r.root.Lake, name)) // one of them is missing
		return bytes.Contains(text, []byte("moreLeanArgs"))
	})
}

// addLeanArgs completes a file's setup with its moreLeanArgs. Lake tells them only
// in the command that `lake lean` logs, and that needs a file whose imports
// build: any other gets the package's, as one outside every library does.
func (r *runner) addLeanArgs(ctx context.Context, file string, setup *worker.Setup) error {
	if !r.hasLeanArgs() {
		return nil
	}
	var said outcome
	for _, probe := range []string{file, ManifestName} {
		var err error
		if said, err = r.run(ctx, r.root.Lake, "--verbose", "lean", probe, "--", "--version"); err != nil {
			return err
		}
		for line := range strings.SplitSeq(said.log(), "\n") {
			if m := setupFile.FindStringSubmatch(line); m != nil && said.ok {
				r.removeTemporary(m[1])
				applyLeanArgs(line, setup)
				return nil
			}
		}
	}
	return fault.Usagef("lean does not take the lakefile's moreLeanArgs: %s", firstError(said.log()))
}

// removeTemporary removes a file that Lake left behind. A confined Lake is not believed about its folder.
func (r *runner) removeTemporary(path string) {
	if !r.trusted {
		path = filepath.Join(r.root.Lake, ".lake", filepath.Base(path))
	}
	_ = os.Remove(path)
}

// applyLeanArgs lets leanOptions override -D, as lean does.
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
