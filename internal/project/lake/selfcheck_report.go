package lake

import (
	"context"
	"errors"
	"strings"

	"github.com/qedmesh/qedmesh/internal/project"
)

// MathlibReport is how some self-checks do in the imports of one file.
type MathlibReport struct {
	Path string // of the file, from the repository's root
	// Failures says why each that failed did.
	Failures map[project.SelfCheck]string
}

// ErrNotBuilt means that a file's imports would first have to be fetched or compiled.
var ErrNotBuilt = errors.New("its imports are not built")

// CheckMathlib runs the self-checks afresh, in the file of the project that imports most
// of Mathlib. The report has no path if none imports any. It fetches and builds nothing.
func CheckMathlib(ctx context.Context, options Options, checks []project.SelfCheck) (MathlibReport, error) {
	root, err := Locate(options.Dir)
	if err != nil {
		return MathlibReport{}, err
	}
	t, err := readTree(root.Lake, nil)
	if err != nil {
		return MathlibReport{}, err
	}
	s := t.deepestInMathlib()
	if s == nil {
		return MathlibReport{}, nil
	}
	report := MathlibReport{Path: root.repoPath(s.path), Failures: map[project.SelfCheck]string{}}
	p, err := OpenWorkspace(ctx, options)
	if err != nil {
		return report, err
	}
	defer func() { _ = p.Close() }()
	f, err := p.builtFile(ctx, s.path)
	if err != nil {
		return report, err
	}
	for _, check := range checks {
		result, err := f.selfCheck(ctx, check)
		if err != nil {
			return report, err
		}
		if result.failure != "" {
			report.Failures[check] = result.failure
		}
	}
	return report, nil
}

// builtFile returns a file without reading it, if its imports are built.
func (p *Workspace) builtFile(ctx context.Context, path string) (*File, error) {
	if !hasPackages(p.root.Lake) { // Lake would clone them even to say so
		return nil, ErrNotBuilt
	}
	said, err := p.lake.run(ctx, p.root.Lake, "--no-build", "setup-file", "./"+path)
	if err != nil {
		return nil, err
	}
	if !said.ok {
		return nil, ErrNotBuilt
	}
	t, err := p.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if t.sources[path] == nil {
		return nil, errChanged
	}
	return p.newFile(t, t.sources[path])
}

// deepestInMathlib returns a file that imports all of Mathlib, or else the most of its modules, directly or
// through the project's own. Among equals it prefers one with a hole.
func (t *tree) deepestInMathlib() *source {
	const all = 1 << 20
	var best *source
	depths, bestScore := map[*source]int{}, 1
	for _, s := range t.order {
		for _, imported := range t.importsOf(s) {
			depths[s] = max(depths[s], depths[imported])
		}
		for _, imported := range s.header.Imports {
			if imported.Module == "Mathlib" {
				depths[s] = all
			} else if strings.HasPrefix(imported.Module, "Mathlib.") {
				depths[s] = min(depths[s]+1, all)
			}
		}
		score := 2 * depths[s]
		if t.mayHaveHole(s) {
			score++
		}
		if score > bestScore && !s.importOnly {
			best, bestScore = s, score
		}
	}
	return best
}
