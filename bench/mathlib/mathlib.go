// Package mathlib generates a library of Mathlib's size and shape, which Lean
// imports and Lake takes for built. docs/internals/measuring.md says how it differs from Mathlib.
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

	"github.com/qedmesh/qedmesh/bench/must"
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
func Open(ctx context.Context, lean toolchain.Toolchain) (library Library, err error) {
	err = must.Try(func() {
		modules := plan(readTopics(topicsSource), Modules)
		planned := must.Get(json.Marshal(modules))
		digest := sha256.Sum256(fmt.Append(planned, lean.Version, baseSource, topicsSource, copySource))
		g := generator{lean, filepath.Join(must.Get(os.UserCacheDir()), "qedmesh", "bench", fmt.Sprintf("mathlib-%x", digest[:6]))}
		if saved, err := os.ReadFile(filepath.Join(g.dir, doneFile)); err == nil {
			must.Do(json.Unmarshal(saved, &library))
			return
		}
		log.Printf("generating a library of %d modules in %s, which takes a few minutes, once", Modules, g.dir)
		must.About("generate the library", func() {
			g.writeSources(modules, planned)
			constants := g.compile(ctx)
			g.writeTraces(ctx, modules)
			library = Library{g.dir, g.commit(ctx), constants}
		})
		g.write(doneFile, string(must.Get(json.Marshal(library))))
	})
	return library, err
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

func (g generator) writeSources(modules []module, planned []byte) {
	must.Do(os.RemoveAll(g.dir))
	must.Do(fsutil.WriteFiles(g.dir, map[string]string{
		"lakefile.toml": lakefile, ".gitignore": ".lake\n", pathOf(baseModule) + ".lean": baseSource,
		".lake/Topics.lean": topicsSource, ".lake/Copy.lean": copySource, ".lake/plan.json": string(planned),
	}))
	for _, m := range modules {
		path := pathOf(m.Name)
		g.write(path+".lean", m.source())
		g.write(libDir+path+".ilean", "{}") // Lake only checks that this and the next exist
		g.write(".lake/build/ir/"+path+".c", "")
	}
}

// compile builds the library's .olean files, and returns the number of constants.
func (g generator) compile(ctx context.Context) int {
	lake := g.lean.Bin("lake")
	g.run(ctx, lake, "build", baseModule)
	g.run(ctx, lake, "env", "lean", "--root=.lake", ".lake/Topics.lean", "-o", ".lake/Topics.olean")
	return must.Get(strconv.Atoi(g.run(ctx, lake, "env", "lean", "--run", ".lake/Copy.lean", ".lake/Topics.olean", ".lake/plan.json", libDir)))
}

// writeTraces records for Lake that each module was built from what it would now be
// built from. With --old, Lake accepts files without traces, and tells their inputs' digests.
func (g generator) writeTraces(ctx context.Context, modules []module) {
	args := []string{"query", "--old", "--no-build", "--json"}
	for _, m := range modules {
		args = append(args, "+"+m.Name+":depHash")
	}
	digests := strings.Fields(g.run(ctx, g.lean.Bin("lake"), args...))
	if len(digests) != len(modules) {
		must.Failf("lake gave %d digests for %d modules", len(digests), len(modules))
	}
	for i, m := range modules {
		g.write(libDir+pathOf(m.Name)+".trace", `{"schemaVersion": "2025-09-10", "depHash": `+digests[i]+"}")
	}
}

func (g generator) commit(ctx context.Context) (revision string) {
	g.run(ctx, "git", "init", "--quiet")
	g.run(ctx, "git", "remote", "add", "origin", url)
	g.run(ctx, "git", "add", ".")
	g.run(ctx, "git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0", "commit", "--quiet", "--no-gpg-sign", "--message=Generated")
	return g.run(ctx, "git", "rev-parse", "HEAD")
}

func (g generator) run(ctx context.Context, program string, args ...string) string {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = g.dir, g.lean.Env(), &stderr
	output, err := cmd.Output()
	if err != nil {
		must.Failf("%s %.80s: %w: %.2000s%.2000s", filepath.Base(program), strings.Join(args, " "), err, output, stderr.Bytes())
	}
	return strings.TrimSpace(string(output))
}

func (g generator) write(path, text string) {
	must.Do(fsutil.WriteFiles(g.dir, map[string]string{path: text}))
}
