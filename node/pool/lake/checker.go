package lake

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/qedmesh/qedmesh/node/fault"
	"github.com/qedmesh/qedmesh/verify/check"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/toolchain"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// OpenChecker returns a checker of whole files, and what ends its workers. It
// has the modules and options of the project at options.Dir or, if that is
// empty, of the one around near or around the current folder. Outside any
// project it has Lean's own.
func OpenChecker(ctx context.Context, options Options, near string, timeout time.Duration) (*check.Checker, io.Closer, error) {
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
	if options.Dir != "" {
		p, err := OpenProject(ctx, options)
		if err != nil {
			return nil, nil, err
		}
		return check.New(p.workers, p.setupFor, timeout), p, nil
	}
	lean, err := toolchain.Find(near)
	if err != nil {
		return nil, nil, err
	}
	workers, err := worker.NewPool(ctx, worker.Config{Toolchain: lean, Supervisor: &sandbox.Supervisor{}, Building: options.Building})
	if err != nil {
		return nil, nil, err
	}
	return check.New(workers, nil, timeout), workers, nil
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

// setupFor builds what a header imports. The file need not exist.
func (p *Project) setupFor(ctx context.Context, path string, header worker.Header) (worker.Setup, error) {
	var setup worker.Setup
	encoded, err := json.Marshal(header)
	if err != nil {
		return setup, err
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return setup, err
	}
	said, err := p.lake.run(ctx, p.root.Lake, "setup-file", absolute, string(encoded))
	if err != nil {
		return setup, err
	}
	if !said.ok {
		return setup, fault.Usagef("the imports of %s do not build in %s: %s", path, p.root.Lake, firstError(said.log()))
	}
	lines, _ := lastLines(said.stdout, 1) // there is always one
	if err := json.Unmarshal([]byte(lines[0]), &setup); err != nil {
		return setup, fmt.Errorf("read lake's setup of %s: %w", path, err)
	}
	err = p.lake.addLeanArgs(ctx, absolute, &setup)
	return setup, err
}
