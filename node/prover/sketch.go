package prover

// maxSketchHoles keeps a sketch well within what a mesh accepts as parts.
const maxSketchHoles = 4

// sketch writes out the search's best case analysis of an open goal, with
// `sorry` for the cases that are left. One that settles no case says nothing
// that the next prover would not find at once, and is not worth sharing.
func sketch(root *goal) string {
	best, proved, holes := partial(root, map[*goal]bool{})
	if proved == 0 || holes > maxSketchHoles {
		return ""
	}
	return best.String()
}

// partial returns the attempt at a goal with the largest share of its cases proved.
func partial(g *goal, above map[*goal]bool) (best proof, proved, holes int) {
	if g.proof != nil {
		return proofOf(g), 1, 0
	}
	best, holes = proof{move: move{head: "sorry"}}, 1
	if above[g] {
		return best, proved, holes
	}
	above[g] = true
	defer delete(above, g)
	for _, b := range g.branches {
		if next, _ := b.open(); !b.move.lossless || next == nil {
			continue
		}
		candidate, done, left := proof{move: b.move}, 0, 0
		for _, subgoal := range b.subgoals {
			part, partDone, partLeft := proof{move: move{head: "sorry"}}, 0, 1
			// Cases of cases only scatter the difficulty.
			if subgoal.proof != nil || len(b.subgoals) == 1 {
				part, partDone, partLeft = partial(subgoal, above)
			}
			candidate.subproofs, done, left = append(candidate.subproofs, part), done+partDone, left+partLeft
		}
		if done*holes > proved*left {
			best, proved, holes = candidate, done, left
		}
	}
	return best, proved, holes
}
