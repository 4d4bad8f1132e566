package worker

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/qedmesh/qedmesh/node/fault"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

//go:embed lean
var embedded embed.FS

// recipe is part of every cache key. Change it along with the commands below.
const recipe = "1"

// ErrUnsupported means that the workers' source does not compile on a toolchain.
var ErrUnsupported = errors.New("qedmesh's workers do not compile")

// Build returns the path of the worker program for a toolchain, and compiles it
// into the user's cache if it is not there. If so, it first calls starting,
// unless that is nil.
func Build(ctx context.Context, supervisor *sandbox.Supervisor, lean toolchain.Toolchain, starting func()) (string, error) {
	cache, err := toolchain.CacheDir("workers")
	if err != nil {
		return "", err
	}
	sources, err := fs.Sub(embedded, "lean")
	if err != nil {
		return "", err
	}
	b := builder{supervisor: supervisor, lean: lean, cache: cache, starting: starting, patience: buildPatience}
	return b.build(ctx, sources)
}

// A builder keeps each module's products under a digest of its source, its
// imports and the toolchain, so an edit recompiles only what it can affect.
type builder struct {
	supervisor *sandbox.Supervisor
	lean       toolchain.Toolchain
	cache      string
	starting   func()
	patience   time.Duration // with another process's build that makes no progress

	dir     string // of this toolchain, in cache
	scratch string
	cores   *semaphore.Weighted
}

func (b *builder) build(ctx context.Context, sources fs.FS) (string, error) {
	compiler, err := os.Stat(b.lean.Bin("lean"))
	if err != nil {
		return "", err
	}
	b.dir = filepath.Join(b.cache, b.lean.Version+"-"+digest(recipe, b.lean.Root, compiler.ModTime().UTC().String()))
	modules, err := readModules(sources)
	if err != nil {
		return "", err
	}
	var keys []string
	for _, m := range modules {
		keys = append(keys, m.key)
	}
	program := filepath.Join(b.dir, digest(keys...), "qedmesh-worker")
	if cached(program) {
		return program, nil
	}

	if b.starting != nil {
		b.starting()
	}
	unlock, err := b.awaitTurn(ctx, program)
	if err != nil {
		return "", err
	}
	defer unlock()
	if cached(program) {
		return program, nil // another process built it meanwhile
	}
	b.cores = semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0)))
	if b.scratch, err = os.MkdirTemp(b.dir, "scratch-"); err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(b.scratch) }()
	if err := b.compileAndLink(ctx, modules, program); err != nil {
		return "", fmt.Errorf("build the workers in %s: %w", b.cache, err)
	}
	prune(b.cache, time.Now().Add(-unusedFor))
	return program, nil
}

func (b *builder) compileAndLink(ctx context.Context, modules []*module, program string) error {
	group, groupCtx := errgroup.WithContext(ctx)
	linked := filepath.Join(b.scratch, "program")
	args := []string{"-o", linked}
	for _, m := range modules {
		group.Go(func() error { return b.compile(groupCtx, m) })
		args = append(args, b.product(m, ".o"))
	}
	if err := group.Wait(); err != nil {
		return err
	}
	// Against Lean's shared libraries the program takes 1 MB, not 250. It exports
	// its symbols for the interpreter, which runs the imports' tactics.
	libraries := filepath.Join(b.lean.Root, "lib", "lean")
	for _, library := range []string{"Init_shared", "leanshared_2", "leanshared_1", "leanshared"} {
		// How many parts there are depends on the version.
		if parts, _ := fs.Glob(os.DirFS(libraries), "lib"+library+".*"); len(parts) > 0 {
			args = append(args, "-l"+library)
		}
	}
	args = append(args, "-rdynamic", "-Wl,-rpath,"+libraries)
	if err := b.run(ctx, "leanc", args...); err != nil {
		return err
	}
	return publish(linked, program)
}

// compile leaves a module's .olean and .o files in the cache.
func (b *builder) compile(ctx context.Context, m *module) error {
	stem := filepath.Join(b.scratch, filepath.FromSlash(m.file))
	if err := os.MkdirAll(filepath.Dir(stem), 0o750); err != nil {
		return err
	}
	if !cached(b.product(m, ".olean")) || !cached(b.product(m, ".c")) {
		if err := b.elaborate(ctx, m, stem); err != nil {
			return err
		}
	}
	if err := os.Symlink(b.product(m, ".olean"), stem+".olean"); err != nil {
		return err
	}
	close(m.elaborated)
	if cached(b.product(m, ".o")) {
		return nil
	}
	if err := b.run(ctx, "leanc", "-c", "-O1", "-DNDEBUG", "-o", stem+".o", b.product(m, ".c")); err != nil {
		return err
	}
	return publish(stem+".o", b.product(m, ".o"))
}

func (b *builder) elaborate(ctx context.Context, m *module, stem string) error {
	for _, imported := range m.imports {
		select {
		case <-imported.elaborated:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if err := os.WriteFile(stem+".lean", m.source, 0o600); err != nil {
		return err
	}
	if err := b.run(ctx, "lean", "-o", stem+".olean", "-c", stem+".c", m.file+".lean"); err != nil {
		return err
	}
	if err := publish(stem+".c", b.product(m, ".c")); err != nil {
		return err
	}
	return publish(stem+".olean", b.product(m, ".olean"))
}

func (b *builder) product(m *module, extension string) string {
	return filepath.Join(b.dir, modulesDir, m.key+extension)
}

func (b *builder) run(ctx context.Context, program string, args ...string) error {
	if err := b.cores.Acquire(ctx, 1); err != nil {
		return err
	}
	defer b.cores.Release(1)
	output, err := b.supervisor.Run(ctx, sandbox.Command{
		Path: b.lean.Bin(program), Args: args, Dir: b.scratch,
		Env: append(b.lean.Env(), "LEAN_PATH="+b.scratch, "TMPDIR="+b.scratch),
	}, sandbox.Limits{})
	exit, failed := errors.AsType[*exec.ExitError](err)
	if !failed {
		return err
	}
	said := bytes.TrimSpace(slices.Concat(output.Stdout, output.Stderr))
	switch {
	case bytes.Contains(bytes.ToLower(said), []byte(syscall.ENOSPC.Error())):
		return fmt.Errorf("%w: free some, and try again", syscall.ENOSPC)
	case !exit.Exited() || !bytes.Contains(said, []byte(".lean:")):
		return fmt.Errorf("%s failed (%w): %.4000s", program, err, said)
	}
	return fault.Usagef("%w on Lean %s: move the project to Lean %s, or look for a newer qedmesh. Lean said:\n%.4000s",
		ErrUnsupported, b.lean.Version, toolchain.Default, said)
}
