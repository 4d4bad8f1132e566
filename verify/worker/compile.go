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

// elaborate leaves a unit's .olean and .c files in the cache, less the modules that Lean refuses.
// A refusal is an error only if the program cannot do without the module.
func (b *builder) elaborate(ctx context.Context, u *unit) error {
	var imports []string
	for _, imported := range u.imports {
		select {
		case <-imported.elaborated:
			imports = append(imports, imported.key)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	stem := b.stem(u)
	if err := os.MkdirAll(filepath.Dir(stem), 0o750); err != nil {
		return err
	}
	for {
		if err := u.spreadRefusals(); err != nil {
			return err
		}
		file := u.join(b.reserved)
		u.key = digest(append(imports, file.text)...)
		err := b.elaborateText(ctx, u, file.text)
		if err == nil {
			break
		}
		if refused, ok := errors.AsType[*compileError](err); !ok || !file.blame(refused.said) {
			return err
		}
	}
	if err := os.Symlink(b.product(u.key, ".olean"), stem+".olean"); err != nil {
		return err
	}
	close(u.elaborated)
	return nil
}

// spreadRefusals refuses each module that imports a refused one. It returns the first refusal that the program cannot bear.
func (u *unit) spreadRefusals() error {
	for _, m := range u.modules {
		for _, imported := range m.imports {
			if imported.refused != nil && imported.part() == "" {
				m.refused = imported.refused
				break
			}
		}
		if m.refused != nil && m.needed {
			return m.refused
		}
	}
	return nil
}

func (b *builder) elaborateText(ctx context.Context, u *unit, text string) error {
	if touch(b.product(u.key, ".olean")) && touch(b.product(u.key, ".c")) {
		return nil
	}
	stem := b.stem(u)
	if err := os.WriteFile(stem+".lean", []byte(text), 0o600); err != nil {
		return err
	}
	if _, err := b.run(ctx, "lean", "-o", stem+".olean", "-c", stem+".c", fileOf(u.name())+".lean"); err != nil {
		return err
	}
	if err := publish(stem+".c", b.product(u.key, ".c")); err != nil {
		return err
	}
	return publish(stem+".olean", b.product(u.key, ".olean"))
}

// compileC leaves a unit's .o file in the cache. That is named after the C, which an edit of an import seldom changes.
func (b *builder) compileC(ctx context.Context, u *unit) error {
	code, err := os.ReadFile(b.product(u.key, ".c"))
	if err != nil {
		return err
	}
	u.object = b.product(digest(string(code)), ".o")
	if touch(u.object) {
		return nil
	}
	// With GCC, -Og takes half the time of -O1. Unlike -O0, it still inlines the reference counting.
	if _, err := b.run(ctx, "leanc", "-c", "-Og", "-DNDEBUG", "-o", b.stem(u)+".o", b.product(u.key, ".c")); err != nil {
		return err
	}
	return publish(b.stem(u)+".o", u.object)
}

// stem is the path of a unit's files in the scratch folder, with no extension.
func (b *builder) stem(u *unit) string {
	return filepath.Join(b.scratch, filepath.FromSlash(fileOf(u.name())))
}

func (b *builder) product(key, extension string) string {
	return filepath.Join(b.dir, unitsDir, key+extension)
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
