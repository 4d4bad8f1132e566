package gossip

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

const (
	// The pause between dials is this share of how long a peer has been silent.
	pauseShare         = 60
	minPause, maxPause = 2 * time.Second, 5 * time.Minute
	maxSeedPause       = 15 * time.Second

	lostFor     = 24 * time.Hour
	probeEvery  = 30 * time.Second
	dialsAtOnce = 16
)

// choose returns the peers to dial now, each of which must then be reported to
// dialled. However many peers the host has, it dials those that it lost, and now
// and then one that nobody hears from: otherwise the two sides of a partition
// would each be content, and never meet again.
func (b *book) choose(connected int, skip func(crdt.Key) bool) []crdt.Key {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	now, wanted, dialling := now(), wantedPeers-connected, 0
	probing := wanted <= 0 && b.nextProbe <= now
	if probing {
		wanted, b.nextProbe = 1, now.Add(probeEvery)
	}
	var lost, likely, others []crdt.Key
	for key, c := range b.contacts {
		silence := now.Sub(c.Seen)
		switch isLost := c.lost && silence < lostFor; {
		case c.dialling:
			dialling++
		case c.nextDial > now || len(c.hints)+len(c.Addresses) == 0 || !isLost && wanted <= 0 || skip(key):
		case isLost:
			lost = append(lost, key)
		case probing && c.expires > now:
		case len(c.hints) > 0 || !c.leaving && silence < time.Hour:
			likely = append(likely, key)
		default:
			others = append(others, key)
		}
	}
	fresh := slices.Concat(shuffled(likely), shuffled(others))
	if probing && rand.N(2) == 0 {
		fresh = shuffled(fresh) // a seed that is gone must not take every probe
	}
	// Dials under way count against those wanted, but they may all be to the dead.
	wanted = max(0, min(wanted, max(1, wanted-dialling)))
	chosen := slices.Concat(fresh[:min(len(fresh), wanted)], shuffled(lost))
	chosen = chosen[:min(len(chosen), dialsAtOnce-dialling)]
	for _, key := range chosen {
		b.contacts[key].dialling = true
	}
	return chosen
}

func shuffled(keys []crdt.Key) []crdt.Key {
	rand.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	return keys
}

// dialled sets when a peer may be dialled again.
func (b *book) dialled(key crdt.Key) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if c := b.contacts[key]; c != nil {
		// A node that has just started is eager, however long ago they met.
		pause := min(max(now().Sub(max(c.Seen, b.opened))/pauseShare, minPause), maxPause)
		if c.seed {
			pause = min(pause, maxSeedPause)
		}
		c.dialling, c.nextDial = false, now().Add(pause)
	}
}
