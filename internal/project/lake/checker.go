package lake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/verify/check"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/toolchain"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// OpenChecker returns a checker of whole files, and what ends its workers. It
// has the modules and options of the project at options.Dir or, if that is
// empty, of the one around near or around the current folder. Outside any
// project it has Lean's own. If the goals are known, each allowed axiom must be theirs or the project's.
func OpenChecker(ctx context.Context, options Options, near string, timeout time.Duration, goals ...check.File) (*check.Checker, io.Closer, error) {
	if options.Dir != "" {
		near = options.Dir
		if _, err := os.Stat(near); err != nil {
			return nil, nil, fault.Usagef("cannot open the repository: %w", err)
		}
		root, _ := Locate(near) // a folder with only a lean-toolchain will do
		options.Dir = root.Lake
	} else {
		options.Dir = cmp.Or(projectAround(near), projectAround("."))
	}
	axioms, err := checkerAxioms(options, goals)
	if err != nil {
		return nil, nil, err
	}
	if options.Dir != "" {
		p, err := OpenWorkspace(ctx, options)
		if err != nil {
			return nil, nil, err
		}
		return check.New(p.workers, p.setupFor, timeout, axioms...), p, nil
	}
	lean, err := toolchain.Find(near)
	if err != nil {
		return nil, nil, err
	}
	workers, err := worker.NewPool(ctx, worker.Config{Toolchain: lean, Supervisor: &sandbox.Supervisor{}, Tell: options.Tell})
	if err != nil {
		return nil, nil, err
	}
	return check.New(workers, nil, timeout, axioms...), workers, nil
}

func checkerAxioms(options Options, goals []check.File) ([]string, error) {
	if options.Axioms == nil {
		return nil, nil
	}
	var root Root
	if options.Dir != "" {
		root, _ = Locate(options.Dir) // opening the workspace reports a failure
	}
	axioms, err := options.Axioms(root)
	if err != nil || len(goals) == 0 || root.Lake != "" && !hasPackages(root.Lake) {
		return axioms, err
	}
	err = checkAxioms(axioms, func(yield func([]byte) bool) {
		done := slices.ContainsFunc(goals, func(goal check.File) bool { return !yield([]byte(goal.Text)) })
		if !done && root.Lake != "" {
			sourcesOf(root)(yield)
		}
	})
	if errors.Is(err, errNoAxiom) {
		err = nil
	}
	return axioms, err
}

// projectAround returns the folder of the project that dir is in, or "". Unlike
// Locate, it does not look below dir.
func projectAround(dir string) string {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return ""
	}
	project, _ := nearestAbove(absolute, hasLakefile, isRepository)
	return project
}

// setupFor returns the setup for a header, and builds what that imports. The file need not exist.
func (p *Workspace) setupFor(ctx context.Context, path string, header worker.Header) (worker.Setup, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return worker.Setup{}, err
	}
	if resolved, err := filepath.EvalSymlinks(absolute); err == nil {
		absolute = resolved
	}
	// A tree without files, for a checker never looks at the sources again.
	t := &tree{}
	if _, err := t.readConfig(p.root.Lake); err != nil {
		return worker.Setup{}, err
	}
	s := &source{path: filepath.ToSlash(relative(p.root.Lake, absolute)), header: header, headerDigest: crdt.Sum(fmt.Append(nil, header))}
	known, err := p.setups.of(ctx, t, s, nil)
	if err == nil && known.problem != "" {
		err = fault.Usagef("the imports of %s do not build in %s: %s", path, p.root.Lake, strings.TrimPrefix(known.problem, unbuilt))
	}
	if known.outside {
		known.Name = unknownModule // its path may make no name
	}
	return known.Setup, err
}
