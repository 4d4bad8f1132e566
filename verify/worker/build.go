package worker

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/verify/progress"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

//go:embed lean
var embedded embed.FS

// leanSources are the workers' files.
var leanSources, _ = fs.Sub(embedded, "lean") // fails only on a malformed name

// recipe is part of every cache key. Change it along with the commands below.
const recipe = "2"

// ErrUnsupported means that the workers' core does not compile on a toolchain.
var ErrUnsupported = errors.New("qedmesh's workers do not compile")

// Build returns the path of the worker program for a toolchain, and compiles it
// into the user's cache if it is not there. If so, it tells how far it has
// come, unless tell is nil.
func Build(ctx context.Context, supervisor *sandbox.Supervisor, lean toolchain.Toolchain, tell func(string)) (string, error) {
	cache, err := toolchain.CacheDir("workers")
	if err != nil {
		return "", err
	}
	b := builder{supervisor: supervisor, lean: lean, cache: cache, waits: progress.NewReporter(tell), stallTimeout: stalledBuildTimeout}
	return b.build(ctx, leanSources)
}

// A builder keeps each unit's products under a digest of its source, its
// imports and the toolchain, so an edit recompiles only what it can affect.
type builder struct {
	supervisor   *sandbox.Supervisor
	lean         toolchain.Toolchain
	cache        string
	waits        *progress.Reporter
	stallTimeout time.Duration // how long to wait for another process's build that makes no progress

	dir      string // of this toolchain, in cache
	scratch  string
	cores    *semaphore.Weighted
	reserved map[string]bool // the words that this Lean takes for its own, though we use them as names
}

func (b *builder) build(ctx context.Context, sources fs.FS) (string, error) {
	compiler, err := os.Stat(b.lean.Bin("lean"))
	if err != nil {
		return "", err
	}
	b.dir = filepath.Join(b.cache, b.lean.Version+"-"+digest(recipe, b.lean.Root, compiler.ModTime().UTC().String()))
	modules, key, err := readModules(sources)
	if err != nil {
		return "", err
	}
	program := filepath.Join(b.dir, key, "qedmesh-worker")
	if touch(program) {
		return program, nil
	}

	b.waits.Tell("compiling the Lean workers, which happens once for each version of Lean")
	compiling := b.waits.Begin("compiling the Lean workers")
	defer compiling.End()
	unlock, err := b.lockCache(ctx, program)
	if err != nil {
		return "", err
	}
	defer unlock()
	if touch(program) {
		return program, nil // another process built it meanwhile
	}
	b.cores = semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0)))
	b.scratch, err = os.MkdirTemp(b.dir, "scratch-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(b.scratch) }()
	err = b.askReserved(ctx, sources)
	if err == nil {
		err = b.compileAndLink(ctx, modules, program, compiling)
	}
	if refused, ok := errors.AsType[*compileError](err); ok {
		return "", b.unsupported(refused)
	} else if err != nil {
		return "", fmt.Errorf("build the workers in %s: %w", b.cache, err)
	}
	prune(b.cache, time.Now().Add(-unusedFor))
	return program, nil
}

func (b *builder) compileAndLink(ctx context.Context, modules map[string]*module, program string, compiling *progress.Wait) error {
	units, err := planUnits(modules)
	if err != nil {
		return err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	steps := []func(context.Context, *unit) error{b.elaborate, b.compileC}
	var done atomic.Int64
	for _, u := range units {
		group.Go(func() error {
			for _, step := range steps {
				if err := step(groupCtx, u); err != nil {
					return err
				}
				compiling.Step(int(done.Add(1)), len(steps)*len(units))
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	var objects []string
	for _, u := range units {
		objects = append(objects, u.object)
	}
	linked, err := b.link(ctx, objects)
	if err != nil {
		return err
	}
	if err := omissionsAmong(modules).saveBeside(program); err != nil {
		return err
	}
	return publish(linked, program)
}

func (b *builder) link(ctx context.Context, objects []string) (string, error) {
	linked := filepath.Join(b.scratch, "program")
	args := append([]string{"-o", linked}, objects...)
	// Against Lean's shared libraries the program takes 1 MB, not 250. It exports
	// its symbols for the interpreter, which runs the imports' tactics.
	libraries := filepath.Join(b.lean.Root, "lib", "lean")
	parts, _ := fs.Glob(os.DirFS(libraries), "libleanshared*") // how many there are depends on the version
	args = append(args, "-lInit_shared")
	for _, part := range slices.Backward(parts) {
		args = append(args, "-l"+strings.TrimPrefix(strings.TrimSuffix(part, filepath.Ext(part)), "lib"))
	}
	_, err := b.run(ctx, "leanc", append(args, "-rdynamic", "-Wl,-rpath,"+libraries)...)
	return linked, err
}

// unsupported says what to do about a toolchain that refuses the workers' core.
func (b *builder) unsupported(refused *compileError) error {
	next := "look for a newer qedmesh, or move the project to Lean " + toolchain.Advised
	if b.lean.Older(toolchain.Oldest) {
		next = fmt.Sprintf("qedmesh needs Lean %s or later, so move the project to Lean %s", toolchain.Oldest, toolchain.Advised)
	}
	return fault.Usagef("%w on Lean %s: %s. Lean said:\n%.4000s", ErrUnsupported, b.lean.Version, next, refused.said)
}
