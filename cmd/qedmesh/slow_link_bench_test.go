package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/crdt/store"
	"github.com/qedmesh/qedmesh/node"
)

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

// bytesBy sums the proofs that a stopped node holds: their records and their distinct blobs.
func bytesBy(b *testing.B, u *user) (total int) {
	disk, err := store.Open(filepath.Join(u.memberData(), "store"))
	require.NoError(b, err)
	defer disk.Close()
	saved, err := disk.Load()
	require.NoError(b, err)
	blobs := map[crdt.Hash]bool{}
	for _, record := range saved.Records {
		if proof, ok := record.Body.(crdt.Candidate); ok {
			total += len(record.Bytes())
			blobs[proof.Source], blobs[proof.Certificate] = true, true
		}
	}
	for hash := range blobs {
		blob, err := disk.Blob(hash)
		require.NoError(b, err)
		total += len(blob)
	}
	return total
}
