package app

import (
	"cmp"
	"context"
	"slices"

	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/config/manifest"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/workspace"
	"github.com/qedmesh/qedmesh/node"
)

// Plan works out the patch that puts the node's proofs into the working tree. It
// judges each proof in its place and builds the patch, and writes nothing there.
// With options.Goals, it takes only those. It fails if the tree changes meanwhile.
func Plan(ctx context.Context, options daemon.Options) (project.Patch, error) {
	files, err := workingTree(options)
	if err != nil {
		return project.Patch{}, err
	}
	return plan(ctx, options, files, stateOf(files))
}

func plan(ctx context.Context, options daemon.Options, files workspace.Checkout, start treeState) (patch project.Patch, err error) {
	options.Workers = 0 // the node need not check what Fill is about to
	proofs, err := Call(ctx, options, daemon.ProofsRoute, api.None{})
	if err == nil {
		err = addReductions(&proofs, options.Reduced, files.Repo.Root)
	}
	if err == nil && len(options.Goals) > 0 {
		err = keepNamed(&proofs, options.Goals)
	}
	if err != nil || len(proofs.Choices) == 0 {
		return project.Patch{LeftOut: proofs.LeftOut}, err
	}
	err = files.With(ctx, func(goals project.Project) (err error) {
		scanned := map[string][]node.Goal{}
		if err := goals.Scan(ctx, func(file node.File) { scanned[file.Path] = file.Goals }); err != nil {
			return err
		}
		spareDrafts(ctx, &proofs, files.Repo.Root, scanned, options.Goals)
		patch, err = fillBest(ctx, goals, proofs.Choices)
		return err
	})
	patch.LeftOut = append(proofs.LeftOut, patch.LeftOut...)
	return patch, cmp.Or(start.verify(), err) // a change is the likely cause of any other error
}

// addReductions makes choices of the reduced goals' proofs, if the user or qedmesh.toml asks for those. Otherwise it lists them as left out.
func addReductions(all *daemon.Proofs, requested bool, root string) error {
	if len(all.Reductions) == 0 {
		return nil
	}
	rules, err := manifest.Read(root)
	if err != nil {
		return err
	}
	for _, proof := range all.Reductions {
		if requested || rules.Reduced {
			all.Choices = append(all.Choices, []project.Proof{proof})
			continue
		}
		reason := "it rests on " + node.JoinTasks(all.RestsOn[proof.Goal.Task]) + ", not yet proved; --reduced writes it even so"
		all.LeftOut = append(all.LeftOut, project.Omission{Task: proof.Goal.Task, Reason: reason})
	}
	return nil
}

// keepNamed drops the proofs of goals that the patterns do not name.
func keepNamed(all *daemon.Proofs, patterns []string) error {
	selected, err := workspace.Select(patterns)
	if err != nil {
		return err
	}
	all.Choices = slices.DeleteFunc(all.Choices, func(proofs []project.Proof) bool { return !selected(proofs[0].Goal.Task) })
	all.LeftOut = slices.DeleteFunc(all.LeftOut, func(omitted project.Omission) bool { return !selected(omitted.Task) })
	if len(all.Choices)+len(all.LeftOut) == 0 {
		return fault.Refusedf("the node has no proof of %q; `qedmesh goals` lists the ids and their states", patterns)
	}
	return nil
}

// fillBest fills each goal with the first of its proofs that is not left out.
func fillBest(ctx context.Context, goals project.Project, choices [][]project.Proof) (project.Patch, error) {
	for {
		firsts := make([]project.Proof, len(choices))
		for i, proofs := range choices {
			firsts[i] = proofs[0]
		}
		patch, err := goals.Fill(ctx, firsts)
		again := false
		for i, proofs := range choices {
			omits := func(o project.Omission) bool { return o.Task == proofs[0].Goal.Task }
			if len(proofs) > 1 && slices.ContainsFunc(patch.LeftOut, omits) {
				choices[i], again = proofs[1:], true
			}
		}
		if err != nil || !again {
			return patch, err
		}
	}
}
