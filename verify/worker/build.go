package worker

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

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
	b := builder{supervisor: supervisor, lean: lean, cache: cache, starting: starting}
	return b.build(ctx, sources)
}

// A builder keeps each module's products under a digest of its source, its
// imports and the toolchain, so an edit recompiles only what it can affect.
type builder struct {
	supervisor *sandbox.Supervisor
	lean       toolchain.Toolchain
	cache      string
	starting   func()

	dir     string // of this toolchain, in cache
	scratch string
	cores   *semaphore.Weighted
}

type module struct {
	file       string // slash-separated, without ".lean"
	source     []byte
	imports    []*module // among ours
	key        string
	elaborated chan struct{}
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
	if exists(program) {
		return program, nil
	}

	if b.starting != nil {
		b.starting()
	}
	unlock, err := toolchain.Lock(ctx, b.dir)
	if err != nil {
		return "", err
	}
	defer unlock()
	if exists(program) {
		return program, nil // another process built it meanwhile
	}
	b.scratch = filepath.Join(b.dir, "scratch")
	b.cores = semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0)))
	if err := os.RemoveAll(b.scratch); err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(b.scratch) }()
	if err := b.compileAndLink(ctx, modules, program); err != nil {
		return "", fmt.Errorf("build the workers in %s: %w", b.cache, err)
	}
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
	if !exists(b.product(m, ".olean")) {
		if err := b.elaborate(ctx, m, stem); err != nil {
			return err
		}
	}
	if err := os.Symlink(b.product(m, ".olean"), stem+".olean"); err != nil {
		return err
	}
	close(m.elaborated)
	if exists(b.product(m, ".o")) {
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
	return publish(stem+".olean", b.product(m, ".olean")) // last: it stands for both
}

func (b *builder) product(m *module, extension string) string {
	return filepath.Join(b.dir, "modules", m.key+extension)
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

// readModules returns every Lean file under sources, in order of name.
func readModules(sources fs.FS) ([]*module, error) {
	byName := map[string]*module{}
	err := fs.WalkDir(sources, ".", func(path string, _ fs.DirEntry, err error) error {
		if file, isLean := strings.CutSuffix(path, ".lean"); isLean && err == nil {
			m := &module{file: file, elaborated: make(chan struct{})}
			byName[strings.ReplaceAll(file, "/", ".")] = m
			m.source, err = fs.ReadFile(sources, path)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var resolve func(m *module, depth int) error
	resolve = func(m *module, depth int) error {
		if m.key != "" {
			return nil
		}
		if depth > len(byName) {
			return fmt.Errorf("%s.lean imports itself", m.file)
		}
		inputs := []string{m.file, string(m.source)}
		for _, line := range ParseHeader(string(m.source)).Imports {
			if imported, ours := byName[line.Module]; ours {
				if err := resolve(imported, depth+1); err != nil {
					return err
				}
				m.imports, inputs = append(m.imports, imported), append(inputs, imported.key)
			}
		}
		m.key = digest(inputs...)
		return nil
	}
	var modules []*module
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if err := resolve(byName[name], 0); err != nil {
			return nil, err
		}
		modules = append(modules, byName[name])
	}
	return modules, nil
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}

// publish moves a finished file to where other processes look for it.
func publish(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o750); err != nil {
		return err
	}
	return os.Rename(from, to)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
