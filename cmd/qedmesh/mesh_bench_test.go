package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ipfs/go-datastore"
	dssync "github.com/ipfs/go-datastore/sync"
	"github.com/multiformats/go-multiaddr"
	manet "github.com/multiformats/go-multiaddr/net"
	sysprocess "github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/gossip"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/node"
)

func benchKey() ed25519.PrivateKey {
	_, key, _ := ed25519.GenerateKey(nil)
	return key
}

// history returns a candidate and three verifications for each of some goals, by a hundred authors.
func history(count int) *crdt.Set {
	var signers [100]*crdt.Signer
	for i := range signers {
		signers[i] = crdt.NewSigner(benchKey(), 1)
	}
	set, start := crdt.NewSet(), crdt.At(time.Now().Add(-time.Hour))
	var candidate *crdt.Record
	for i := range count {
		task, signer := crdt.Task(fmt.Sprint("Some.Module:theorem_", i/4)), signers[i%len(signers)]
		if hash := crdt.Sum([]byte(task)); i%4 == 0 {
			candidate = signer.Sign(start+crdt.Time(i), 0, crdt.Candidate{
				Subject: crdt.Subject{Task: task, Binding: hash}, Source: hash, Certificate: hash, Agent: "somebody", Lane: "tactics",
			})
			set.Add(candidate)
			continue
		}
		set.Add(signer.Sign(start+crdt.Time(i), 0, crdt.Verification{
			Task: task, Candidate: candidate.ID, Finding: crdt.Proved, Toolchain: "4.33.0", Platform: "linux/amd64",
		}))
	}
	return set
}

func inspect(b *testing.B, pid int) *sysprocess.Process {
	running, err := sysprocess.NewProcess(int32(pid))
	require.NoError(b, err)
	return running
}

func cpuSeconds(b *testing.B, running *sysprocess.Process) float64 {
	times, err := running.Times()
	require.NoError(b, err)
	return times.User + times.System
}

func reportMemory(b *testing.B, running *sysprocess.Process) {
	memory, err := running.MemoryInfo()
	require.NoError(b, err)
	b.ReportMetric(float64(memory.RSS)/1e6, "MB-resident")
}

// checkSignatures returns what ed25519 alone takes over the set, on one core.
func checkSignatures(b *testing.B, set *crdt.Set) (cpu float64, wall time.Duration) {
	self := inspect(b, os.Getpid())
	before, started := cpuSeconds(b, self), time.Now()
	for record := range set.All() {
		signature, signed := record.Bytes()[1:1+ed25519.SignatureSize], record.Bytes()[1+ed25519.SignatureSize:]
		if !ed25519.Verify(record.Author[:], signed, signature) {
			b.Fatal("a signature is wrong")
		}
	}
	return cpuSeconds(b, self) - before, time.Since(started)
}

// delayed returns an address that leads to target, with half the round trip added each way.
func delayed(b *testing.B, target multiaddr.Multiaddr, roundTrip time.Duration) multiaddr.Multiaddr {
	listener, err := manet.Listen(multiaddr.StringCast(onLoopback))
	require.NoError(b, err)
	b.Cleanup(func() { _ = listener.Close() })
	pass := func(to, from net.Conn) {
		type packet struct {
			data []byte
			due  time.Time
		}
		flight := make(chan packet, 1024)
		go func() {
			defer close(flight)
			for buffer := make([]byte, 64<<10); ; {
				size, err := io.ReadAtLeast(from, buffer, 1)
				if err != nil {
					return
				}
				flight <- packet{append([]byte(nil), buffer[:size]...), time.Now().Add(roundTrip / 2)}
			}
		}()
		for packet := range flight {
			time.Sleep(time.Until(packet.due))
			_, _ = to.Write(packet.data)
		}
		_ = to.Close()
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := manet.Dial(target[:2]); err == nil {
				go pass(far, near)
				go pass(near, far)
			}
		}
	}()
	return listener.Multiaddr().Encapsulate(target[2:])
}

// catchUp has a real node take in the set, until it is on disk, from a peer in this process.
func catchUp(b *testing.B, set *crdt.Set, roundTrip time.Duration) (cpu float64, wall time.Duration, inSync uint64) {
	key := benchKey()
	invite := gossip.Found(key)
	source, err := gossip.Start(gossip.Config{
		Key: key, Membership: invite.Membership(), Listen: []string{onLoopback}, Offline: true,
		Memory: dssync.MutexWrap(datastore.NewMapDatastore()),
	})
	require.NoError(b, err)
	defer source.Close()
	invite = invite.Extend(key, []multiaddr.Multiaddr{delayed(b, source.Addresses()[0], roundTrip)})
	u := newUser(b, map[string]string{"Work/Empty.lean": ""})
	running := u.member("--invite", invite.Encode(), "--max-rate", "off") // the default cap would set the pace
	defer running.kill()
	newcomer := u.watch(func(status daemon.Status) bool { return !status.Reading }).Key
	measured := inspect(b, running.command.Process.Pid)

	before := cpuSeconds(b, measured)
	source.SetOffline(false)
	started := tutor(source, set, gossip.KeyOf(key).Compare(newcomer) < 0, newcomer)
	cpu, wall = cpuSeconds(b, measured)-before, time.Since(started)
	reportMemory(b, measured)

	// Two equal sets end their exchange in silence.
	trafficOnceQuiet := func() uint64 {
		for {
			select {
			case <-source.Events():
			case <-time.After(500 * time.Millisecond):
				return source.Stats().BytesIn + source.Stats().BytesOut
			}
		}
	}
	traffic := trafficOnceQuiet()
	source.Send(newcomer, set.Offer(crdt.At(time.Now())))
	return cpu, wall, trafficOnceQuiet() - traffic
}

// tutor answers a newcomer as a node would, until it says that it holds the
// set, and returns when it connected.
func tutor(source *gossip.Host, set *crdt.Set, opens bool, newcomer crdt.Key) (connected time.Time) {
	var askAgain <-chan time.Time // once the last page is out
	for {
		select {
		case <-askAgain:
			source.Send(newcomer, crdt.Message{WantStanding: true})
		case event := <-source.Events():
			if _, up := event.(node.PeerUp); up {
				connected = time.Now()
				if opens {
					source.Send(newcomer, set.Offer(crdt.At(connected)))
				}
			}
			received, _ := event.(node.Received)
			if standing := received.Message.Standing; standing != nil && standing.Digest == set.Digest() {
				return connected
			}
			if received.Message.WantStanding {
				source.Send(newcomer, crdt.Message{Standing: &crdt.Standing{Digest: set.Digest()}})
			}
			replies := set.Answer(crdt.At(time.Now()), received.Message.Sync)
			for _, reply := range replies {
				source.Send(newcomer, reply)
			}
			if len(replies) > 0 && replies[0].Sync.IsZero() {
				askAgain = time.Tick(25 * time.Millisecond)
			}
		}
	}
}

func BenchmarkCatchUp(b *testing.B) {
	for _, test := range []struct {
		records   int
		roundTrip time.Duration
	}{{50_000, 0}, {5_000, 50 * time.Millisecond}} {
		b.Run(fmt.Sprintf("%d-records-%v", test.records, test.roundTrip), func(b *testing.B) {
			set := history(test.records)
			for b.Loop() {
				checksCPU, checksWall := checkSignatures(b, set)
				cpu, wall, inSync := catchUp(b, set, test.roundTrip)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(wall.Seconds(), "s")
				b.ReportMetric(checksCPU, "checks-cpu-s")
				b.ReportMetric(cpu/checksCPU, "cpu/checks")
				b.ReportMetric(wall.Seconds()/checksWall.Seconds(), "wall/checks")
				b.ReportMetric(float64(inSync), "B-in-sync")
			}
		})
	}
}

// BenchmarkIdleNode watches one of three nodes for two minutes, once they have
// proved their goals and it has released its Lean workers, which takes five.
func BenchmarkIdleNode(b *testing.B) {
	const goals, watched = 30, 2 * time.Minute
	u := newUser(b, map[string]string{"Work/A.lean": fileOfGoals("a", goals)})
	u.limit = time.Hour
	running, invite := u.found(onLoopback)
	users := []*user{u, u.fork(), u.fork()}
	for _, other := range users[1:] {
		other.limit = u.limit
		other.member("--invite", invite)
	}
	awaitOneDigest(goals, users...)
	measured := inspect(b, running.command.Process.Pid)
	require.Eventually(b, func() bool {
		children, _ := measured.Children() // none is an error on some systems
		return len(children) == 0
	}, 2*giveUp, 5*time.Second)

	for b.Loop() {
		traffic, cpu := u.peek().Mesh.Stats, cpuSeconds(b, measured)
		time.Sleep(watched)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(100*(cpuSeconds(b, measured)-cpu)/watched.Seconds(), "%core")
		reportMemory(b, measured)
		status := u.peek()
		require.Equal(b, 2, status.Peers)
		b.ReportMetric(float64(max(status.Mesh.BytesIn-traffic.BytesIn, status.Mesh.BytesOut-traffic.BytesOut))/watched.Seconds(), "B/s")
	}
}

// BenchmarkSlowLink has a newcomer behind a token bucket catch up on a founder's proofs.
func BenchmarkSlowLink(b *testing.B) {
	for name, link := range map[string]struct {
		bucket         string
		proofs, padded int // each certificate holds a string of padded bytes
	}{
		"large": {"rate 256kbit burst 4k latency 400ms", 40, 50_000},
		"small": {"rate 32kbit burst 4k latency 2s", 150, 0},
	} {
		b.Run(name, func(b *testing.B) {
			files := map[string]string{"Work/Goals.lean": fileOfGoals("goal", link.proofs)}
			if link.padded > 0 {
				files["Work/Goals.lean"] = paddedGoals(link.proofs, link.padded)
			}
			catchUpBehind(b, link.bucket, link.proofs, files)
		})
	}
}

func paddedGoals(goals, size int) string {
	var text strings.Builder
	for i := range goals {
		var padding strings.Builder
		for padding.Len() < size {
			padding.WriteString(rand.Text())
		}
		fmt.Fprintf(&text, "theorem padded%d (p : String → Prop) (h : p %q) : ∃ s, p s := sorry\n", i, padding.String())
	}
	return text.String()
}

func catchUpBehind(b *testing.B, bucket string, proofs int, files map[string]string) {
	lan := newSwitch(b)
	near, far := lan.plug("10.0.0.1"), lan.plug("10.0.0.2")
	founder := near.seat(newUser(b, files))
	newcomer := far.seat(founder.fork())
	founder.limit, newcomer.limit = time.Hour, time.Hour
	proving, invite := founder.found(anyInterface, "--no-lan")
	proving.await(node.NoticeProved, proofs)
	for _, machine := range []netns{near, far} {
		machine.run("", strings.Fields("tc qdisc add dev eth0 root tbf "+bucket)...)
	}

	started := time.Now()
	joined := newcomer.member("--invite", invite, "--no-lan")
	var longestGap time.Duration
	joined.await(node.NoticeAccepted, 1)
	first := time.Since(started)
	for accepted := 2; accepted <= proofs; accepted++ {
		last := time.Now()
		joined.await(node.NoticeAccepted, accepted)
		longestGap = max(longestGap, time.Since(last))
	}
	b.ReportMetric(first.Seconds(), "s-to-first")
	b.ReportMetric(longestGap.Seconds(), "s-longest-gap")
	b.ReportMetric(time.Since(started).Seconds(), "s-to-last")
	var queues []struct{ Bytes float64 }
	output := founder.finish(founder.command(append(near.prefix(), "tc", "-s", "-json", "qdisc", "show", "dev", "eth0")...)).must().stdout
	require.NoError(b, json.Unmarshal([]byte(output), &queues))
	sent := founder.peek().Mesh.BytesOut
	require.Empty(b, joined.seen(node.NoticeProved), "nothing is proved again")

	proving.interrupt()
	needed := float64(bytesBy(b, founder))
	b.ReportMetric(needed/1e3, "kB-needed")
	b.ReportMetric(float64(sent)/needed, "sent/needed")
	b.ReportMetric(queues[0].Bytes/needed, "with-TCP/needed")
}

// bytesBy sums the proofs that a stopped node has: their records and their distinct blobs.
func bytesBy(b *testing.B, u *user) (total int) {
	_, proofs := storedProofs(b, u.memberData())
	blobs := map[string]bool{}
	for _, proof := range proofs {
		total += len(proof.record.Bytes())
		blobs[string(proof.source)], blobs[string(proof.certificate)] = true, true
	}
	for blob := range blobs {
		total += len(blob)
	}
	return total
}
