package lake

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/node/fault"
	"github.com/qedmesh/qedmesh/verify/check"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// Around returns the folder of the project that the first possible one of dirs
// is in. Unlike Locate, it does not look below them.
func Around(dirs ...string) (string, bool) {
	for _, dir := range dirs {
		if absolute, err := filepath.Abs(dir); err == nil {
			if project, ok := nearestAbove(absolute, hasLakefile, isRepository); ok {
				return project, true
			}
		}
	}
	return "", false
}

// Checker judges whole files, inside the project or not, with the project's
// modules and options. It works until the project is closed.
func (p *Project) Checker(timeout time.Duration) *check.Checker {
	return check.New(p.workers, p.setupFor, timeout)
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
	output := strings.TrimSpace(said.stdout)
	if err := json.Unmarshal([]byte(output[strings.LastIndexByte(output, '\n')+1:]), &setup); err != nil {
		return setup, fmt.Errorf("read lake's setup of %s: %w", path, err)
	}
	return setup, nil
}
