package unsorry

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
)

// build compiles each draft and its binding, and no other module. As in Gate A, a warning is a failure.
func (p *Project) build(ctx context.Context, drafts []*draft) error {
	pending := slices.DeleteFunc(slices.Clone(drafts), func(d *draft) bool { return d.leftOut != "" })
	for firstTry := true; len(pending) > 0; firstTry = false {
		lean, err := p.lean(ctx)
		if err != nil {
			return err
		}
		var edits []project.Edit
		for _, d := range pending {
			edits = append(edits, d.moduleEdit(), project.Edit{Path: modulePath(d.stem + bindingSuffix), After: []byte(d.binding)})
		}
		results, err := lean.Build(ctx, edits)
		if err != nil {
			return err
		}
		pending = slices.DeleteFunc(pending, func(d *draft) bool {
			module, binding := results[modulePath(d.stem)], results[modulePath(d.stem+bindingSuffix)]
			if firstTry && d.silenceLinters(module) {
				return false
			}
			d.leftOut = cmp.Or(buildProblem("its module", module), buildProblem("the binding that unsorry's Gate A generates", binding))
			return true
		})
	}
	return nil
}

// silenceLinters switches off the linters that object to the module, and reports whether there were any.
func (d *draft) silenceLinters(built lake.Built) bool {
	var linters []string
	for _, message := range built.Messages {
		if linter := prooftext.Linter(message.Text); linter != "" && !slices.Contains(linters, linter) {
			linters = append(linters, linter)
		}
	}
	d.module = silence(d.module, d.statement, linters)
	return len(linters) > 0
}

func buildProblem(subject string, built lake.Built) string {
	switch {
	case len(built.Messages) > 0:
		return fmt.Sprintf("%s does not build cleanly: line %d: %.300s", subject, built.Messages[0].Line, collapseSpace(built.Messages[0].Text))
	case !built.OK:
		return subject + " does not build"
	}
	return ""
}
