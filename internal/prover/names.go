package prover

import (
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/project"
)

// nameLocals names the locals that p's move brings in, and that its subproofs reach with
// `rename_i`, where they come in: in the move itself if it takes names, and else with `next`.
func (t *tidier) nameLocals(g *goal, p proof) proof {
	subgoals := g.proof.subgoals
	named := p
	named.subproofs = slices.Clone(p.subproofs)
	patterns := make([][]string, len(subgoals)) // of the new locals alone
	needed := false
	for i, subgoal := range subgoals {
		fresh := slices.DeleteFunc(slices.Clone(subgoal.Unnamed), func(name string) bool { return slices.Contains(g.Unnamed, name) })
		used := slices.DeleteFunc(slices.Clone(fresh), func(name string) bool { return !p.subproofs[i].renames(name) })
		named.subproofs[i] = p.subproofs[i].knowing(used)
		named.subproofs[i].binds = nextNames(used, subgoal.Unnamed)
		patterns[i] = blankAllBut(used, fresh)
		for len(patterns[i]) > 0 && patterns[i][len(patterns[i])-1] == "_" {
			patterns[i] = patterns[i][:len(patterns[i])-1]
		}
		needed = needed || len(used) > 0
	}
	if !needed {
		return p
	}
	for _, candidate := range append(named.binding(patterns), named) {
		if t.run(g, candidate.String(), p.heartbeats()+computedLimit).Status == project.Closed {
			return candidate
		}
	}
	return p
}

// binding returns the proof with the patterns in its move, if that takes any.
func (p proof) binding(patterns [][]string) []proof {
	p.subproofs = slices.Clone(p.subproofs)
	for i := range p.subproofs {
		p.subproofs[i].binds = nil
	}
	switch {
	case len(p.arms) > 0:
		return nil
	case (p.is(ext) || p.is(ext1)) && len(patterns) == 1:
		p.argument = strings.Join(patterns[0], " ")
	case p.name == cases || p.name == funInduction || p.name == funCases:
		for i, subgoal := range p.outcome.Subgoals {
			p.arms = append(p.arms, strings.Join(append([]string{subgoal.Tag}, patterns[i]...), " "))
		}
	default:
		return nil
	}
	return []proof{p}
}

// renames reports whether a `rename_i` in the proof gives out a name.
func (p proof) renames(name string) bool {
	return slices.Contains(p.renamed(), name) || slices.ContainsFunc(p.subproofs, func(sub proof) bool { return sub.renames(name) })
}

// knowing returns the proof for a goal whose locals have these names already.
func (p proof) knowing(names []string) proof {
	p.unnamed = slices.DeleteFunc(slices.Clone(p.unnamed), func(name string) bool { return slices.Contains(names, name) })
	p.subproofs = slices.Clone(p.subproofs)
	for i, subproof := range p.subproofs {
		p.subproofs[i] = subproof.knowing(names)
	}
	return p
}

// nextNames returns what `next` takes to name just the wanted of a goal's unnamed locals. It counts from the last.
func nextNames(wanted, unnamed []string) []string {
	names := blankAllBut(wanted, unnamed)
	for len(names) > 0 && names[0] == "_" {
		names = names[1:]
	}
	return names
}

func blankAllBut(wanted, all []string) []string {
	names := slices.Clone(all)
	for i, name := range names {
		if !slices.Contains(wanted, name) {
			names[i] = "_"
		}
	}
	return names
}
