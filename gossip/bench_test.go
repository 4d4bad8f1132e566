package gossip

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/qedmesh/qedmesh/crdt"
)

// BenchmarkGossipOverhead reports the bytes that one host receives for each
// record gossiped in a mesh of 40, when records come too seldom to share packets.
func BenchmarkGossipOverhead(b *testing.B) {
	const hosts, pace = 40, 500 * time.Millisecond
	members := []*member{found(b)}
	for len(members) < hosts {
		members = append(members, members[0].admit())
	}
	var roster []*crdt.Record
	for _, m := range members {
		roster = append(roster, m.heartbeat())
	}
	for _, m := range members[1:] {
		members[0].Send(m.key, crdt.Message{Records: roster})
		m.awaitTopic(wantedPeers)
	}
	received := func() (total float64) {
		for _, m := range members {
			total += float64(m.Stats().BytesIn)
		}
		return total
	}
	const quiet = 30 * time.Second
	time.Sleep(5 * time.Second) // for gossipsub to graft and prune
	before := received()
	time.Sleep(quiet)
	idleRate := (received() - before) / hosts / quiet.Seconds()
	b.Logf("idle: %.0f B/s a host", idleRate)

	for _, tasks := range []int{1, 40} {
		b.Run(fmt.Sprint(tasks, "-tasks"), func(b *testing.B) {
			claim := crdt.Claim{}
			for i := range tasks {
				claim.Tasks = append(claim.Tasks, crdt.Task(fmt.Sprint("Some.Module:theorem_", i)))
			}
			before, size, reached := received(), 0, 0
			for b.Loop() {
				claim.Epoch++
				author := members[int(claim.Epoch)%hosts]
				record := author.signer.Sign(now(), now().Add(time.Minute), claim)
				size = len(record.Bytes())
				author.Publish(record)
				time.Sleep(pace)
				for _, m := range members {
					if m.checked.Contains(record.ID) {
						reached++
					}
				}
			}
			require.Positive(b, reached)
			b.ReportMetric(float64(size), "B/record")
			b.ReportMetric(((received()-before)/hosts-idleRate*b.Elapsed().Seconds())/float64(b.N), "B/host")
			b.ReportMetric(100*float64(reached)/float64(hosts*b.N), "%reached")
		})
	}
}

// BenchmarkFetch has a new host fetch blobs from one provider, as many at once as a node does.
func BenchmarkFetch(b *testing.B) {
	for _, load := range []struct{ count, size int }{{300, 1_000}, {40, 50_000}, {1, crdt.MaxBlobBytes}} {
		b.Run(fmt.Sprintf("%dx%d", load.count, load.size), func(b *testing.B) {
			blobs := shelf{}
			for range load.count {
				blobs.add(load.size)
			}
			provider := found(b, blobs.served)
			for b.Loop() {
				b.StopTimer()
				asker := provider.admit()
				asker.awaitTopic(1)
				b.StartTimer()
				var fetches errgroup.Group
				fetches.SetLimit(16)
				for hash := range blobs {
					fetches.Go(func() error {
						_, err := asker.Fetch(b.Context(), hash, []crdt.Key{provider.key})
						return err
					})
				}
				require.NoError(b, fetches.Wait())
			}
		})
	}
}
