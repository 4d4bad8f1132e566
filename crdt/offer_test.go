package crdt_test

import (
	"crypto/ed25519"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
)

var offerer = crdt.NewSigner(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), 1)

func everyKindOf(offer crdt.Candidate) []*crdt.Record {
	return []*crdt.Record{
		offerer.Sign(1, 0, offer),
		offerer.Sign(2, 0, crdt.Refutation{Offer: offer}),
		offerer.Sign(3, 0, crdt.Decomposition{Offer: offer}),
		offerer.Sign(4, 0, crdt.TentativeSketch{Offer: offer}),
	}
}

func largestOffer() crdt.Candidate {
	subject := crdt.Subject{Task: crdt.Task(strings.Repeat("t", crdt.MaxTaskBytes)), Binding: crdt.Sum(nil)}
	name := strings.Repeat("n", crdt.MaxNameBytes)
	return crdt.Candidate{Subject: subject, Agent: name, Lane: name, Uses: slices.Repeat([]crdt.Subject{subject}, crdt.MaxUses)}
}

func TestTheLargestOfferFitsInEveryKindOfRecord(t *testing.T) {
	view, want := crdt.NewView(), largestOffer()
	for _, signed := range everyKindOf(want) {
		record, err := crdt.Open(signed.Bytes())
		require.NoError(t, err)
		require.True(t, record.Durable())
		view.Add(record)
	}
	var kinds []crdt.Kind
	for offer := range view.Offers(want.Subject.Task) {
		require.Equal(t, want, offer.Body)
		kinds = append(kinds, offer.Kind)
	}
	require.Equal(t, []crdt.Kind{crdt.KindCandidate, crdt.KindRefutation, crdt.KindDecomposition, crdt.KindTentativeSketch}, kinds)
}

func TestOffersPastTheLimitsAreRefused(t *testing.T) {
	for complaint, spoil := range map[string]func(*crdt.Candidate){
		"list of lemmas": func(c *crdt.Candidate) { c.Uses = append(c.Uses, c.Subject) },
		"names no task":  func(c *crdt.Candidate) { c.Uses[0].Task = "" },
		"agent id":       func(c *crdt.Candidate) { c.Agent += "x" },
	} {
		offer := largestOffer()
		spoil(&offer)
		for _, record := range everyKindOf(offer) {
			_, err := crdt.Open(record.Bytes())
			require.ErrorContains(t, err, complaint)
		}
	}
}

func TestAPartNamesItsWhole(t *testing.T) {
	for part, want := range map[crdt.Task]crdt.Task{
		"putnam-1962-a1-s2-s1": "putnam-1962-a1-s2", "A.B:c#5b45e0-s8": "A.B:c#5b45e0", "A:b": "", "-s1": "", "": "",
		"nat-sum": "", "nat-s": "", "nat-s1-sum": "", "nat-sum2": "",
	} {
		whole, isPart := part.Whole()
		require.Equal(t, want, whole)
		require.Equal(t, want != "", isPart)
	}
}

// Whatever decodes is within its limits, and survives being signed again.
func FuzzDecodeOffer(f *testing.F) {
	lemma := crdt.Subject{Task: "A:lemma"}
	for _, record := range everyKindOf(crdt.Candidate{Subject: crdt.Subject{Task: "A:b"}, Agent: "a", Uses: []crdt.Subject{lemma}}) {
		f.Add(record.Bytes())
	}
	f.Add(offerer.Sign(1, crdt.Time(1).Add(time.Hour), crdt.Failure{Subject: lemma, Wants: []crdt.Task{"A:c"}}).Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		record, err := crdt.Decode(data)
		if err != nil || record.Body == nil {
			return
		}
		if offer, ok := record.Offer(); ok {
			require.Equal(t, []crdt.Task{offer.Subject.Task}, record.Tasks())
			require.LessOrEqual(t, len(offer.Uses), crdt.MaxUses)
			_, err := crdt.Open(offerer.Sign(record.Time, 0, record.Body).Bytes())
			require.NoError(t, err)
		}
	})
}

func TestAFailureStillReadsInFormatOne(t *testing.T) {
	type firstFailure struct { // as the first release declares it
		Subject crdt.Subject  `cbor:"1,keyasint"`
		Lane    string        `cbor:"2,keyasint"`
		Budget  time.Duration `cbor:"3,keyasint"`
		Header  crdt.Hash     `cbor:"5,keyasint"`
	}
	first := firstFailure{Subject: crdt.Subject{Task: "A:b"}, Lane: "tactics", Budget: time.Second, Header: crdt.Hash{1}}
	failure := crdt.Failure{Subject: first.Subject, Lane: first.Lane, Budget: first.Budget, Header: first.Header}
	plain, err := cbor.Marshal(failure)
	require.NoError(t, err)
	want, err := cbor.Marshal(first)
	require.NoError(t, err)
	require.Equal(t, want, plain)

	failure.Lemmas, failure.Related = crdt.Hash{2}, []crdt.Subject{{Task: "A:c"}}
	extended, err := cbor.Marshal(failure)
	require.NoError(t, err)
	var read firstFailure
	require.NoError(t, cbor.Unmarshal(extended, &read))
	require.Equal(t, first, read)
}
