//go:build linux

package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

// proof is a node's word that it has proved a goal.
type proof struct{ goal, agent string }

// acknowledged holds every proof that a node has announced.
type acknowledged struct {
	mutex sync.Mutex
	by    map[proof]bool
}

func (a *acknowledged) add(p proof) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.by[p] = true
}

func (a *acknowledged) all() []proof {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return slices.Collect(maps.Keys(a.by))
}

// audit waits for the nodes to agree, and returns what is missing. They must all
// hold the same records, so one of them is asked for each announced proof.
func (w *world) audit(ctx context.Context) (lost []string) {
	for deadline := time.Now().Add(nodeTimeout); ; {
		lost = w.disagreements()
		if len(lost) == 0 || time.Now().After(deadline) || !pause(ctx, sampleInterval) {
			break
		}
	}
	for _, p := range w.proofs.all() {
		if err := w.findProof(p); err != nil {
			lost = append(lost, err.Error())
		}
	}
	return lost
}

// findProof returns an error unless the first node holds the proof's record.
func (w *world) findProof(p proof) error {
	type event struct{ Did, Agent string }
	story, err := ask[struct{ Events []event }](w.members[0], "show", p.goal)
	if err == nil && !slices.Contains(story.Events, event{"proved", p.agent}) {
		return fmt.Errorf("%s's proof of %s is gone", p.agent, p.goal)
	}
	return err
}

// disagreements is empty once each node has accepted a proof of every easy goal,
// or seen one merge, and all hold the same records.
func (w *world) disagreements() (found []string) {
	digests := map[string][]string{}
	for _, m := range w.members {
		status, err := ask[struct{ Digest string }](m, "status")
		if err != nil {
			return append(found, err.Error())
		}
		digests[status.Digest] = append(digests[status.Digest], m.name)
		goals, err := ask[[]struct{ ID, State string }](m, "goals")
		if err != nil {
			return append(found, err.Error())
		}
		states := map[string]string{}
		for _, goal := range goals {
			states[goal.ID] = goal.State
		}
		for n, id := range w.upstream.easyGoals() {
			// A node that was down while a goal merged and its file went cannot know that it merged.
			forgotten := states[id] == "" && n/easyEach < w.upstream.oldest
			if !forgotten && !slices.Contains([]string{"proved", "submitted", "merged"}, states[id]) {
				found = append(found, fmt.Sprintf("%s has %s as %q", m.name, id, states[id]))
			}
		}
	}
	if len(digests) > 1 {
		found = append(found, fmt.Sprint("the digests differ: ", digests))
	}
	return found
}
