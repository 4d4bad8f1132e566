package crdt

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// party is one side of a reconciliation.
type party struct {
	*Set
	now      Time
	refuses  func(*Record) bool
	received []*Record
}

// reconcile lets a offer to b, and returns the one-way trips and the bytes that it took.
func reconcile(t require.TestingT, a, b *party) (trips, bytes int) {
	for flight := []Message{a.Offer(a.now)}; len(flight) > 0; trips++ {
		require.Less(t, trips, 200, "the exchange does not end")
		var replies []Message
		for _, message := range flight {
			size := len(message.Encode())
			require.LessOrEqual(t, size, MaxMessageBytes)
			require.NoError(t, message.Sync.validate())
			bytes += size
			for _, record := range message.Records {
				b.received = append(b.received, record)
				if b.refuses == nil || !b.refuses(record) {
					b.Add(record)
				}
			}
			replies = append(replies, b.Answer(b.now, message.Sync)...)
		}
		flight, a, b = replies, b, a
	}
	return trips, bytes
}

func durables(count int) []*Record {
	records := make([]*Record, count)
	for i := range records {
		records[i] = unsigned(i, setEpoch+Time(i), 0, 200)
	}
	return records
}

func TestAnyTwoSetsConverge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shared := someRecords().Draw(t, "shared")
		a := &party{Set: setOf(shared, someRecords().Draw(t, "a")), now: setEpoch.Add(-time.Minute)}
		b := &party{Set: setOf(shared, someRecords().Draw(t, "b")), now: a.now}
		union := merged(a.Set, b.Set)
		missing := 2*union.Len() - a.Len() - b.Len()
		reconcile(t, a, b)
		requireSameSet(t, union, a.Set)
		requireSameSet(t, union, b.Set)
		require.Equal(t, missing, len(a.received)+len(b.received), "each missing record is sent once")
	})
}

func TestReconciliationEndsWhenRecordsAreRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		share := rapid.Byte().Draw(t, "share")
		refuses := func(r *Record) bool { return r.ID[5] >= share }
		a := &party{Set: setOf(someRecords().Draw(t, "a")), now: setEpoch.Add(-time.Minute), refuses: refuses}
		b := &party{Set: setOf(someRecords().Draw(t, "b")), now: a.now, refuses: refuses}
		union := merged(a.Set, b.Set)
		reconcile(t, a, b)
		for record := range union.All() {
			require.True(t, refuses(record) || a.Get(record.ID) != nil && b.Get(record.ID) != nil)
		}
	})
}

func TestNothingExpiredComesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var sides [2]*party
		for i := range sides {
			now := setEpoch.Add(time.Duration(rapid.IntRange(0, 50).Draw(t, "minutes")) * time.Minute)
			sides[i] = &party{Set: setOf(someRecords().Draw(t, "records")), now: now}
			sides[i].Expire(now)
		}
		union, later := merged(sides[0].Set, sides[1].Set), max(sides[0].now, sides[1].now)
		union.Expire(later)
		reconcile(t, sides[0], sides[1])
		for _, side := range sides {
			require.False(t, slices.ContainsFunc(side.received, func(r *Record) bool { return r.Expired(later) }))
			side.Expire(later)
			requireSameSet(t, union, side.Set)
		}
	})
}

// A first sync that is cut after 120 of 300 records reaches 300, though nothing new is written.
func TestInterruptedFirstSyncResumes(t *testing.T) {
	full := &party{Set: setOf(durables(300)), now: setEpoch}
	late := &party{Set: NewSet(), now: setEpoch}
	late.refuses = func(*Record) bool { return late.Len() == 120 }
	reconcile(t, late, full)
	require.Equal(t, 120, late.Len())

	late.refuses = nil
	reconcile(t, late, full)
	requireSameSet(t, full.Set, late.Set)
}

func TestCostOfReconciliation(t *testing.T) {
	records := durables(50_000)
	for name, test := range map[string]struct {
		ours, theirs []*Record
		trips, bytes int
	}{
		"in sync":     {slices.Concat(records, universe), slices.Concat(records, universe), 1, 100},
		"one missing": {records[1:], records, 7, 3000},
		"5,000 new":   {nil, records[:5000], 2, 1_020_000},
		"50,000 new":  {nil, records, 20, 10_200_000},
	} {
		t.Run(name, func(t *testing.T) {
			a, b := &party{Set: setOf(test.ours), now: setEpoch}, &party{Set: setOf(test.theirs), now: setEpoch + 500}
			trips, bytes := reconcile(t, a, b)
			t.Logf("%d one-way trips, %d bytes", trips, bytes)
			requireSameSet(t, a.Set, b.Set)
			require.LessOrEqual(t, trips, test.trips)
			require.LessOrEqual(t, bytes, test.bytes)
		})
	}
}

func TestATinyRequestGetsOnePage(t *testing.T) {
	size := 0
	for _, message := range setOf(universe).Answer(setEpoch, NewSet().Offer(setEpoch).Sync) {
		size += len(message.Encode())
	}
	require.InDelta(t, pageBytes, size, MaxRecordBytes)
	require.Empty(t, setOf(universe).Answer(setEpoch, Sync{}))
}
