package view

import (
	"cmp"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

// Credits rank those whose work this node has.
type Credits struct {
	Contributors []Credit `json:"contributors"`
	Total        int      `json:"total"`
}

// Credit is what one key has done. Only results that our own judge accepted count.
type Credit struct {
	Who
	Proofs      int `json:"proofs"` // that lead, or led until their goal left the project
	Refutations int `json:"refutations"`
	Later       int `json:"later"`  // sound, but another came first or the attempt was fenced
	Checks      int `json:"checks"` // findings that it published on others' proofs
}

// creditIndex is the credits as they were when last asked for.
type creditIndex struct {
	byKey  map[crdt.Key]*Credit
	earned map[crdt.Task][]*int // the counts to which each task has added one
}

// Credits counts over the records, which go some weeks after their goal has merged.
func (v *View) Credits() Credits {
	index := &v.credits
	changed, complete := v.goals.Changed.Take()
	if !complete {
		index.byKey, index.earned = map[crdt.Key]*Credit{}, make(map[crdt.Task][]*int, len(v.goals.ByTask))
		for _, set := range []*crdt.Set{v.store.Shared, v.store.Withheld} {
			for record := range set.All() {
				if offer, ok := record.Offer(); ok {
					changed = append(changed, offer.Subject.Task)
				}
			}
		}
	}
	for _, task := range changed {
		v.creditTask(task)
	}
	ranked := []Credit{}
	for key, credit := range index.byKey {
		if *credit == (Credit{Who: credit.Who}) {
			delete(index.byKey, key)
			continue
		}
		named := *credit
		named.Who = v.who(key, "")
		named.Agent = cmp.Or(named.Agent, credit.Agent) // it may have left
		ranked = append(ranked, named)
	}
	slices.SortFunc(ranked, func(a, b Credit) int {
		return cmp.Or(b.Proofs-a.Proofs, b.Refutations-a.Refutations, b.Later-a.Later, b.Checks-a.Checks, a.compare(b.Who))
	})
	return Credits{Contributors: head(ranked, longestTable), Total: len(ranked)}
}

// creditTask takes back what the task has earned, and counts it again.
func (v *View) creditTask(task crdt.Task) {
	index, g := &v.credits, v.goals.ByTask[task]
	for _, count := range index.earned[task] {
		*count--
	}
	delete(index.earned, task)
	of := func(key crdt.Key) *Credit {
		if index.byKey[key] == nil {
			index.byKey[key] = &Credit{}
		}
		return index.byKey[key]
	}
	earn := func(count *int) {
		*count++
		index.earned[task] = append(index.earned[task], count)
	}
	for offer := range v.store.View.Offers(task) {
		verdict := v.store.Progress(offer.ID).Verdict
		for said := range v.store.Verifications(offer) {
			if said.Body.Finding.Accepted() == verdict.Finding.Accepted() {
				earn(&of(said.Author).Checks)
			}
		}
		// Sketches and their parts earn nothing, since anyone can make them up.
		if !verdict.Finding.Accepted() || !verdict.First && !verdict.EverProved {
			continue
		}
		credit := of(offer.Author)
		credit.Agent = offer.Body.Agent
		switch leads := g.ReliesOn(offer.Record) || g == nil && verdict.First && !offer.Body.Late; {
		case leads && offer.Kind == crdt.KindRefutation:
			earn(&credit.Refutations)
		case leads:
			earn(&credit.Proofs)
		case g == nil || g.Subject == offer.Body.Subject:
			earn(&credit.Later)
		}
	}
}
