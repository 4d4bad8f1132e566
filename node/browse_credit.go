package node

import (
	"cmp"
	"maps"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

// Credits rank those whose work this node holds.
type Credits struct {
	Contributors []Credit `json:"contributors"`
	Total        int      `json:"total"`
}

// Credit is what one key has done. Only results that our own judge accepted count.
type Credit struct {
	Who
	Proofs      int `json:"proofs"` // that lead, or led until their goal left the pool
	Refutations int `json:"refutations"`
	Later       int `json:"later"`  // sound, but another came first or the attempt was fenced
	Checks      int `json:"checks"` // findings that it published on others' proofs
}

// Credits counts over the records, which go some weeks after their goal has merged.
func (n *Node) Credits() Credits {
	byKey := map[crdt.Key]*Credit{}
	of := func(key crdt.Key) *Credit {
		if byKey[key] == nil {
			byKey[key] = &Credit{Who: n.who(key, "")}
		}
		return byKey[key]
	}
	for _, set := range []*crdt.Set{n.records.shared, n.records.withheld} {
		for record := range set.All() {
			switch body := record.Body.(type) {
			case crdt.Candidate, crdt.Refutation:
				offer, _ := asOffer(record)
				// Parts of a split goal earn nothing, since anyone can make them up.
				if verdict := n.trials.of(offer).verdict; verdict.Finding.Accepted() && (verdict.First || verdict.EverProved) {
					n.creditOffer(of(record.Author), offer, verdict)
				}
			case crdt.Verification:
				if trial := n.trials.byID[body.Candidate]; trial != nil && trial.verdict.Finding.Accepted() == body.Finding.Accepted() {
					of(record.Author).Checks++
				}
			}
		}
	}
	ranked := slices.SortedFunc(maps.Values(byKey), func(a, b *Credit) int {
		return cmp.Or(b.Proofs-a.Proofs, b.Refutations-a.Refutations, b.Later-a.Later, b.Checks-a.Checks, a.compare(b.Who))
	})
	credits := Credits{Contributors: []Credit{}, Total: len(ranked)}
	for _, credit := range head(ranked, longestTable) {
		credits.Contributors = append(credits.Contributors, *credit)
	}
	return credits
}

func (n *Node) creditOffer(credit *Credit, offer signedOffer, verdict crdt.Verdict) {
	credit.Agent = cmp.Or(credit.Agent, offer.Body.Agent) // its author may have left
	g := n.goals.byTask[offer.Body.Subject.Task]
	switch leads := g.restsOn(offer.Record) || g == nil && verdict.First && !offer.Body.Late; {
	case leads && offer.Kind == crdt.KindRefutation:
		credit.Refutations++
	case leads:
		credit.Proofs++
	case g == nil || g.Subject == offer.Body.Subject:
		credit.Later++
	}
}
