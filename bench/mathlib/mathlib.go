// Package mathlib generates a library of Mathlib's size and shape, which Lean
// imports and Lake takes for built. docs/benchmarks.md says how it differs from Mathlib.
package mathlib

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/qedmesh/qedmesh/internal/fsutil"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

// Modules is the number of modules in the library.
const Modules = 8500

const (
	// url names the library's repository in manifests. Nothing is fetched from it.
	url      = "https://example.invalid/mathlib"
	lakefile = "name = \"mathlib\"\n[[lean_lib]]\nname = \"Mathlib\"\n"
	libDir   = ".lake/build/lib/lean/"
	// doneFile is written last, and holds the Library.
	doneFile = ".lake/generated.json"
)

var (
	//go:embed lean/Init.lean
	baseSource string
	//go:embed lean/Topics.lean
	topicsSource string
	//go:embed lean/Copy.lean
	copySource string
)

// Library is a git repository that holds the built package "mathlib".
type Library struct {
	Dir, Revision string
	Constants     int
}

// Open returns the library in the user's cache, and generates it if it is not there.
func Open(ctx context.Context, lean toolchain.Toolchain) (Library, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return Library{}, err
	}
	modules := plan(readTopics(topicsSource), Modules)
	planned, err := json.Marshal(modules)
	if err != nil {
		return Library{}, err
	}
	digest := sha256.Sum256(fmt.Append(planned, lean.Version, baseSource, topicsSource, copySource))
	g := generator{lean, filepath.Join(cache, "qedmesh", "bench", fmt.Sprintf("mathlib-%x", digest[:6]))}
	var library Library
	if saved, err := os.ReadFile(filepath.Join(g.dir, doneFile)); err == nil {
		err := json.Unmarshal(saved, &library)
		return library, err
	}
	log.Printf("generating a library of %d modules in %s, which takes a few minutes, once", Modules, g.dir)
	library, err = g.generate(ctx, modules, planned)
	if err != nil {
		return library, fmt.Errorf("generate the library: %w", err)
	}
	saved, err := json.Marshal(library)
	return library, errors.Join(err, g.write(doneFile, string(saved)))
}

// SearchPath is the LEAN_PATH under which Lean finds the library.
func (l Library) SearchPath() string { return filepath.Join(l.Dir, libDir) }

// AddTo makes the library a fetched and built package of the project in dir.
func (l Library) AddTo(dir string) error {
	manifest := fmt.Sprintf(`{"version": "1.1.0", "packagesDir": ".lake/packages", "lakeDir": ".lake", "packages": [
  {"name": "mathlib", "type": "git", "url": %q, "rev": %q, "inputRev": null, "subDir": null, "inherited": false, "configFile": "lakefile.toml"}]}
`, url, l.Revision)
	packages := filepath.Join(dir, ".lake", "packages")
	return errors.Join(os.MkdirAll(packages, 0o750), os.Symlink(l.Dir, filepath.Join(packages, "mathlib")),
		os.WriteFile(filepath.Join(dir, "lake-manifest.json"), []byte(manifest), 0o600))
}

// Requirement is what the project's lakefile.toml must say.
const Requirement = "[[require]]\nname = \"mathlib\"\ngit = \"" + url + "\"\n"

type generator struct {
	lean toolchain.Toolchain
	dir  string
}

func (g generator) generate(ctx context.Context, modules []module, planned []byte) (library Library, err error) {
	library.Dir = g.dir
	if err := g.writeSources(modules, planned); err != nil {
		return library, err
	}
	library.Constants, err = g.compile(ctx)
	if err != nil {
		return library, err
	}
	if err := g.writeTraces(ctx, modules); err != nil {
		return library, err
	}
	library.Revision, err = g.commit(ctx)
	return library, err
}

func (g generator) writeSources(modules []module, planned []byte) error {
	err := errors.Join(os.RemoveAll(g.dir), g.write("lakefile.toml", lakefile), g.write(".gitignore", ".lake\n"),
		g.write(pathOf(baseModule)+".lean", baseSource),
		g.write(".lake/Topics.lean", topicsSource), g.write(".lake/Copy.lean", copySource), g.write(".lake/plan.json", string(planned)))
	for _, m := range modules {
		path := pathOf(m.Name)
		// Lake only checks that the last two exist.
		err = errors.Join(err, g.write(path+".lean", m.source()), g.write(libDir+path+".ilean", "{}"), g.write(".lake/build/ir/"+path+".c", ""))
	}
	return err
}

// compile returns the number of constants.
func (g generator) compile(ctx context.Context) (int, error) {
	var output string
	for _, args := range [][]string{
		{"build", baseModule},
		{"env", "lean", "--root=.lake", ".lake/Topics.lean", "-o", ".lake/Topics.olean"},
		{"env", "lean", "--run", ".lake/Copy.lean", ".lake/Topics.olean", ".lake/plan.json", libDir},
	} {
		var err error
		output, err = g.run(ctx, g.lean.Bin("lake"), args...)
		if err != nil {
			return 0, err
		}
	}
	return strconv.Atoi(output)
}

// writeTraces records for Lake that each module was built from what it would now be
// built from. With --old, Lake accepts files without traces, and tells their inputs' digests.
func (g generator) writeTraces(ctx context.Context, modules []module) error {
	args := []string{"query", "--old", "--no-build", "--json"}
	for _, m := range modules {
		args = append(args, "+"+m.Name+":depHash")
	}
	output, err := g.run(ctx, g.lean.Bin("lake"), args...)
	if err != nil {
		return err
	}
	digests := strings.Fields(output)
	if len(digests) != len(modules) {
		return fmt.Errorf("lake gave %d digests for %d modules", len(digests), len(modules))
	}
	for i, m := range modules {
		err = errors.Join(err, g.write(libDir+pathOf(m.Name)+".trace", `{"schemaVersion": "2025-09-10", "depHash": `+digests[i]+"}"))
	}
	return err
}

func (g generator) commit(ctx context.Context) (revision string, err error) {
	for _, args := range [][]string{
		{"init", "--quiet"},
		{"remote", "add", "origin", url},
		{"add", "."},
		{"-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0", "commit", "--quiet", "--no-gpg-sign", "--message=Generated"},
		{"rev-parse", "HEAD"},
	} {
		revision, err = g.run(ctx, "git", args...)
		if err != nil {
			break
		}
	}
	return revision, err
}

func (g generator) run(ctx context.Context, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = g.dir, g.lean.Env(), &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %.80s: %w: %.2000s%.2000s", filepath.Base(program), strings.Join(args, " "), err, output, stderr.Bytes())
	}
	return strings.TrimSpace(string(output)), nil
}

func (g generator) write(path, text string) error {
	return fsutil.WriteFiles(g.dir, map[string]string{path: text})
}
