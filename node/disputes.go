package node

import (
	"fmt"
	"maps"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

// disputes names the goal of each offer that the user has been told of as disputed.
type disputes map[crdt.Hash]crdt.Task

// disputed reports whether a verifier rejects the candidate. That decides
// nothing, but is a reason to look for ourselves soon.
func (n *Node) disputed(offer signedOffer) bool {
	for result := range n.verifications(offer) {
		if result.Body.Finding.Rejected() {
			return true
		}
	}
	return false
}

// noticeDisputes tells the user, once for each candidate, when a published
// finding contradicts ours. Verifiers that contradict each other make us check,
// and then one of them contradicts us.
func (n *Node) noticeDisputes(g *goal) {
	for result := range crdt.About[crdt.Verification](n.records.view, g.Task) {
		id, theirs := result.Body.Candidate, result.Body.Finding
		trial := n.trials.byID[id]
		if trial == nil || result.Author == n.self.key || n.disputes[id] != "" {
			continue
		}
		ours := trial.finding(g)
		if !contradicts(ours, theirs) {
			continue
		}
		n.disputes[id] = g.Task
		noun := nounFor(n.records.get(id).Kind)
		n.notify(NoticeDisputed, g.Task, fmt.Sprintf("VERIFIERS DISAGREE: this node %s, but %s (%q, %q) %s; only this node's own verdict counts here",
			describe(noun, ours, trial.verdict.Reason), result.Author.Short(), result.Body.Toolchain, result.Body.Platform, describe(noun, theirs, result.Body.Reason)))
	}
}

// forgetDisputes drops those whose candidate or goal is gone, so that the quota on records bounds them too.
func (n *Node) forgetDisputes() {
	maps.DeleteFunc(n.disputes, func(id crdt.Hash, task crdt.Task) bool {
		return n.trials.byID[id] == nil || n.goals.byTask[task] == nil
	})
}

func contradicts(ours, theirs crdt.Finding) bool {
	if ours == crdt.Certified { // we have no finding on the source yet
		return theirs == crdt.BadCertificate
	}
	return ours.Accepted() && theirs.Rejected() || ours.Rejected() && theirs == crdt.Proved
}

func describe(noun string, finding crdt.Finding, reason string) string {
	if finding.Accepted() {
		return "accepts the " + noun
	}
	return fmt.Sprintf("rejects the %s (%.200q)", noun, reason)
}

func (n *Node) disputedGoals() []crdt.Task {
	return append([]crdt.Task{}, slices.Compact(slices.Sorted(maps.Values(n.disputes)))...)
}
