package crdt

import (
	"cmp"
	"crypto/ed25519"
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

const setEpoch Time = 1_800_000_000_000

func setSigner(seed byte) *Signer {
	return NewSigner(ed25519.NewKeyFromSeed(slices.Repeat([]byte{seed}, ed25519.SeedSize)), 1)
}

// unsigned makes a record quickly, for tests in which nobody checks signatures.
func unsigned(number int, at, expires Time, size int) *Record {
	encoded := binary.BigEndian.AppendUint64(make([]byte, 0, size), uint64(number))[:size]
	return &Record{ID: Sum(encoded), Kind: KindCandidate, Time: at, Expires: expires, encoded: encoded}
}

// universe has many ties in time, both kinds of lifetime, and enough bytes to need several pages.
var universe = func() []*Record {
	records := make([]*Record, 1500)
	for i := range records {
		var expires Time
		if i%3 == 0 {
			expires = setEpoch.Add(time.Duration(i%50) * time.Minute)
		}
		records[i] = unsigned(i, setEpoch-Time(1+i%97), expires, 200+i%5/4*20_000)
	}
	return records
}()

// someRecords draws a few runs of the universe, thinned by a stride.
func someRecords() *rapid.Generator[[]*Record] {
	return rapid.Custom(func(t *rapid.T) (records []*Record) {
		for range rapid.IntRange(0, 4).Draw(t, "runs") {
			from := rapid.IntRange(0, len(universe)).Draw(t, "from")
			to := len(universe) - rapid.IntRange(0, len(universe)-from).Draw(t, "short")
			for stride := rapid.IntRange(1, 40).Draw(t, "stride"); from < to; from += stride {
				records = append(records, universe[from])
			}
		}
		return records
	})
}

func setOf(lists ...[]*Record) *Set {
	set := NewSet()
	for _, record := range slices.Concat(lists...) {
		set.Add(record)
	}
	return set
}

func merged(a, b *Set) *Set { return setOf(slices.Collect(a.All()), slices.Collect(b.All())) }

func requireSameSet(t require.TestingT, want, got *Set) {
	require.True(t, slices.Equal(slices.Collect(want.All()), slices.Collect(got.All())), "%d records and %d", want.Len(), got.Len())
	require.Equal(t, want.Digest(), got.Digest())
}

func TestMergeIsCommutativeAssociativeAndIdempotent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b, c := setOf(someRecords().Draw(t, "a")), setOf(someRecords().Draw(t, "b")), setOf(someRecords().Draw(t, "c"))
		requireSameSet(t, merged(a, b), merged(b, a))
		requireSameSet(t, merged(merged(a, b), c), merged(a, merged(b, c)))
		requireSameSet(t, a, merged(a, a))
	})
}

func TestSetAgreesWithAMap(t *testing.T) {
	// Half of these share the part of their id that the index is keyed on.
	records := slices.Clone(universe[:24])
	for _, record := range universe[:24] {
		twin := *record
		twin.ID[31]++
		records = append(records, &twin)
	}
	rapid.Check(t, func(t *rapid.T) {
		set, model := NewSet(), map[Hash]*Record{}
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				record := rapid.SampledFrom(records).Draw(t, "record")
				require.Equal(t, model[record.ID] == nil, set.Add(record))
				model[record.ID] = record
			},
			"remove": func(t *rapid.T) {
				id := rapid.SampledFrom(records).Draw(t, "record").ID
				require.Same(t, model[id], set.Remove(id))
				delete(model, id)
			},
			"expire": func(t *rapid.T) {
				now := setEpoch.Add(time.Duration(rapid.IntRange(0, 24).Draw(t, "minutes")) * time.Minute)
				for _, record := range set.Expire(now) {
					require.True(t, model[record.ID].Expired(now))
					delete(model, record.ID)
				}
				require.False(t, slices.ContainsFunc(slices.Collect(set.All()), func(r *Record) bool { return r.Expired(now) }))
			},
			"": func(t *rapid.T) {
				fresh := NewSet()
				for _, record := range records {
					require.Same(t, model[record.ID], set.Get(record.ID))
					if model[record.ID] != nil {
						fresh.Add(record)
					}
				}
				requireSameSet(t, fresh, set)
			},
		})
	})
}

func TestDigestCoversDurableRecordsOnly(t *testing.T) {
	set, signer := NewSet(), setSigner(1)
	empty := set.Digest()
	require.False(t, set.Add(signer.Sign(setEpoch, setEpoch+1, Heartbeat{})))
	require.True(t, set.Add(signer.Sign(setEpoch, setEpoch+1, Claim{})))
	require.Equal(t, empty, set.Digest())

	durable := signer.Sign(setEpoch, 0, Candidate{Subject: Subject{Task: "A:b"}})
	set.Add(durable)
	require.Equal(t, Sum(durable.ID[:]), set.Digest())
}

func TestASetStaysInOrderThroughAnyChanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set, held := NewSet(), map[*Record]bool{}
		for range 6 {
			adding := rapid.Bool().Draw(t, "adding")
			for _, record := range someRecords().Draw(t, "records") {
				if held[record] = adding; adding {
					set.Add(record)
				} else {
					set.Remove(record.ID)
				}
			}
			if rapid.Bool().Draw(t, "read") {
				set.Digest()
			}
		}
		want := slices.DeleteFunc(slices.Clone(universe), func(record *Record) bool { return !held[record] })
		slices.SortFunc(want, func(a, b *Record) int { return cmp.Or(cmp.Compare(a.Expires, b.Expires), byPosition(a, b)) })
		require.Equal(t, len(want), set.Len())
		require.True(t, slices.Equal(want, slices.Collect(set.All())))
		require.Equal(t, setOf(want).Digest(), set.Digest())
	})
}
