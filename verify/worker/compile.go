package worker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/qedmesh/qedmesh/verify/sandbox"
)

// mainModule is the one that every module of the core leads to.
const mainModule = "Main"

// sourceError matches an error that Lean places in a file, as opposed to a warning or a crash.
var sourceError = regexp.MustCompile(`\.lean:\d+:\d+: error`)

// compileError is Lean's objection to a source file. Trying again would not help.
type compileError struct{ said string }

func (r *compileError) Error() string { return r.said }

// firstError returns the first line that is an error. It skips the warnings, of which a newer Lean has many.
func (r *compileError) firstError() string {
	for line := range strings.Lines(r.said) {
		if sourceError.MatchString(line) {
			return strings.TrimSpace(line)
		}
	}
	return r.said
}

// askReserved has the toolchain list its tokens.
func (b *builder) askReserved(ctx context.Context, sources fs.FS) error {
	script, err := fs.ReadFile(sources, tokensFile)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(b.scratch, tokensFile), script, 0o600); err != nil {
		return err
	}
	tokens, err := b.run(ctx, "lean", tokensFile)
	if _, refused := errors.AsType[*compileError](err); refused {
		return nil // the workers may well compile as they are written
	}
	b.reserved = newlyReserved(tokens)
	return err
}

// compile leaves a module's .olean and .o files in the cache. If Lean refuses the
// module, that is an error only once it reaches the main one.
func (b *builder) compile(ctx context.Context, m *module) error {
	stem := filepath.Join(b.scratch, filepath.FromSlash(m.file))
	if err := os.MkdirAll(filepath.Dir(stem), 0o750); err != nil {
		return err
	}
	err := b.elaborate(ctx, m, stem)
	if refused, ok := errors.AsType[*compileError](err); ok && m.part() != "" {
		m.omitted, m.source, m.imports, m.key = refused, nil, nil, digest(m.file)
		err = b.elaborate(ctx, m, stem)
	}
	if refused, ok := errors.AsType[*compileError](err); ok && m.file != mainModule {
		m.refused = refused
		close(m.elaborated)
		return nil
	}
	if err != nil {
		return err
	}
	if err := os.Symlink(b.product(m, ".olean"), stem+".olean"); err != nil {
		return err
	}
	close(m.elaborated)
	if touch(b.product(m, ".o")) {
		return nil
	}
	if _, err := b.run(ctx, "leanc", "-c", "-O1", "-DNDEBUG", "-o", stem+".o", b.product(m, ".c")); err != nil {
		return err
	}
	return publish(stem+".o", b.product(m, ".o"))
}

// elaborate leaves a module's .olean and .c files in the cache.
func (b *builder) elaborate(ctx context.Context, m *module, stem string) error {
	for _, imported := range m.imports {
		select {
		case <-imported.elaborated:
		case <-ctx.Done():
			return ctx.Err()
		}
		if imported.refused != nil {
			return imported.refused
		}
	}
	if touch(b.product(m, ".olean")) && touch(b.product(m, ".c")) {
		return nil
	}
	if err := os.WriteFile(stem+".lean", []byte(escapeReserved(string(m.source), b.reserved)), 0o600); err != nil {
		return err
	}
	if _, err := b.run(ctx, "lean", "-o", stem+".olean", "-c", stem+".c", m.file+".lean"); err != nil {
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

// run runs one of the toolchain's programs in the scratch folder, and returns what it printed.
func (b *builder) run(ctx context.Context, program string, args ...string) (string, error) {
	if err := b.cores.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer b.cores.Release(1)
	output, err := b.supervisor.Run(ctx, sandbox.Command{
		Path: b.lean.Bin(program), Args: args, Dir: b.scratch,
		Env: append(b.lean.Env(), "LEAN_PATH="+b.scratch, "TMPDIR="+b.scratch),
	}, sandbox.Limits{})
	exit, failed := errors.AsType[*exec.ExitError](err)
	if !failed {
		return string(output.Stdout), err
	}
	said := bytes.TrimSpace(slices.Concat(output.Stdout, output.Stderr))
	switch {
	case bytes.Contains(bytes.ToLower(said), []byte(syscall.ENOSPC.Error())):
		return "", fmt.Errorf("%w: free some, and try again", syscall.ENOSPC)
	case !exit.Exited() || !sourceError.Match(said):
		return "", fmt.Errorf("%s failed (%w): %.4000s", program, err, said)
	}
	return "", &compileError{string(said)}
}
