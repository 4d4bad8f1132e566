package prover

import (
	"strings"

	"github.com/qedmesh/qedmesh/internal/project"
)

// maxLine is the widest that joining tactics may make a line.
const maxLine = 80

// proof is a move, with a proof of each subgoal that it leaves.
type proof struct {
	move
	outcome   project.Outcome
	subproofs []proof
	binds     []string // the names that `next` gives to the goal's unnamed locals
}

func (p proof) String() string { return strings.Join(p.lines(), "\n") }

func (p proof) lines() []string {
	lines := p.move.lines()
	ending, shared := p.sharedEnding()
	switch {
	case shared && (p.opensBlock() || p.isVerbatim()):
		lines = append(lines, "all_goals "+ending)
	case shared:
		lines[len(lines)-1] += " <;> " + ending
	case len(p.arms) > 0:
		lines[len(lines)-1] += " with"
		for i, subproof := range p.subproofs {
			lines = append(lines, arm("| "+p.arms[i], subproof.continuation())...)
		}
	case len(p.subproofs) == 1:
		lines = append(lines, p.subproofs[0].continuation()...)
	default:
		for _, subproof := range p.subproofs {
			lines = append(lines, subproof.bullet()...)
		}
	}
	return lines
}

// continuation is the proof as that of a sole subgoal.
func (p proof) continuation() []string {
	if len(p.binds) > 0 {
		return arm("next "+strings.Join(p.binds, " "), p.lines())
	}
	return p.lines()
}

// bullet is the proof as that of one subgoal among several.
func (p proof) bullet() []string {
	if len(p.binds) > 0 {
		return p.continuation()
	}
	lines := indent(p.lines())
	lines[0] = "·" + lines[0][1:]
	return lines
}

// sharedEnding returns the one tactic that closes every subgoal, if there is one.
func (p proof) sharedEnding() (string, bool) {
	if len(p.subproofs) < 2 {
		return "", false
	}
	ending := p.subproofs[0].tactic()
	for _, subproof := range p.subproofs {
		if lines := subproof.continuation(); len(lines) > 1 || lines[0] != ending {
			return "", false
		}
	}
	return ending, true
}

func arm(pattern string, body []string) []string {
	head := pattern + " =>"
	if len(body) == 1 && len(head)+len(body[0]) < maxLine {
		return []string{head + " " + body[0]}
	}
	return append([]string{head}, indent(body)...)
}

func indent(lines []string) []string {
	indented := make([]string, len(lines))
	for i, line := range lines {
		indented[i] = "  " + line
	}
	return indented
}

// heartbeats is what the whole proof takes.
func (p proof) heartbeats() project.Heartbeats {
	total := p.outcome.Heartbeats
	for _, subproof := range p.subproofs {
		total += subproof.heartbeats()
	}
	return total
}
