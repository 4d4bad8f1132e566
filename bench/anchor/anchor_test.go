// Package anchor compares `qedmesh anchor` on badger with one etcd member, both
// with synced writes on loopback, and then measures the anchor's memory and
// restart with every lease still live. It needs Linux, for /proc.
//
//	go test -C bench ./anchor -bench . -benchtime 1x
package anchor

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ipfs/go-datastore"
	dssync "github.com/ipfs/go-datastore/sync"
	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/bench/anchor/load"
	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/gossip"
	"github.com/qedmesh/qedmesh/internal/anchor/service"
	"github.com/qedmesh/qedmesh/internal/testkit/etcdtest"
	"github.com/qedmesh/qedmesh/node/anchor"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

var (
	leases      = flag.Int("leases", 100_000, "how many goals there are, each of which is leased")
	connections = flag.Int("connections", 8, "how many connections the 64 clients share, on each side")
)

// rounds alternate between the two, so that a busy machine slows both alike.
const rounds = 5

func BenchmarkAnchorAgainstEtcd(b *testing.B) {
	dir := b.TempDir()
	output(b, "go", "build", "-C", "../..", "-o", dir, "./cmd/qedmesh")
	output(b, "go", "build", "-o", dir, "./etcdload")
	cluster := etcdtest.Start(b, 1, false)
	_, port, _ := strings.Cut(etcdtest.FreeAddresses(b, 1)[0], ":")
	site := &site{b: b, dir: dir, listen: "/ip4/127.0.0.1/tcp/" + port}
	site.writeRepository()
	site.start()
	site.connect()
	site.await(anchor.Request{Op: anchor.Inspect, Task: goal(*leases - 1)})
	b.Logf("%d goals and no lease: %.0f MB", *leases, site.megabytes().resident)

	var ours, theirs load.Result
	idle := cpuSeconds(b, site.process.Process.Pid)
	for round := range rounds {
		first, end := round**leases/rounds, (round+1)**leases/rounds
		var etcd load.Result
		require.NoError(b, json.Unmarshal(output(b, filepath.Join(dir, "etcdload"), "-address", cluster.Addresses[0],
			"-connections", fmt.Sprint(*connections), "-first", fmt.Sprint(first), "-end", fmt.Sprint(end)), &etcd))
		granted, err := load.Run(first, end, func(client, lease int) error {
			return site.ask(client, anchor.Request{Op: anchor.Acquire, Task: goal(lease), Profile: crdt.Person})
		})
		require.NoError(b, err)
		b.Logf("round %d: anchor %+v, etcd %+v", round+1, granted, etcd)
		ours.PerSecond, ours.P99 = ours.PerSecond+granted.PerSecond/rounds, ours.P99+granted.P99/rounds
		theirs.PerSecond, theirs.P99 = theirs.PerSecond+etcd.PerSecond/rounds, theirs.P99+etcd.P99/rounds
	}
	b.ReportMetric(ours.PerSecond, "anchor-grants/s")
	b.ReportMetric(theirs.PerSecond, "etcd-grants/s")
	b.ReportMetric(ours.PerSecond/theirs.PerSecond, "ratio")
	b.ReportMetric(ours.P99.Seconds()*1000, "anchor-p99-ms")
	b.ReportMetric(theirs.P99.Seconds()*1000, "etcd-p99-ms")
	b.ReportMetric((cpuSeconds(b, site.process.Process.Pid)-idle)*1e6/float64(*leases), "anchor-cpu-µs/grant")
	b.ReportMetric(cpuSeconds(b, cluster.PID(0))*1e6/float64(*leases), "etcd-cpu-µs/grant")
	b.ReportMetric(site.megabytes().peak, "peak-MB")

	require.NoError(b, site.process.Process.Kill())
	require.Error(b, site.process.Wait())
	killed := time.Now()
	site.start()
	site.await(anchor.Request{Op: anchor.List})
	b.ReportMetric(time.Since(killed).Seconds(), "s-to-serve")
	site.await(anchor.Request{Op: anchor.Inspect, Task: "spare"})
	b.ReportMetric(time.Since(killed).Seconds(), "s-to-read-goals")
	b.ReportMetric(cpuSeconds(b, site.process.Process.Pid), "restart-cpu-s")
	b.ReportMetric(site.megabytes().peak, "restart-peak-MB")
	b.ReportMetric(0, "ns/op")
	require.Equal(b, *leases, site.countLeases())
}

func output(b *testing.B, name string, args ...string) []byte {
	command := exec.CommandContext(b.Context(), name, args...)
	command.Stderr = os.Stderr
	printed, err := command.Output()
	require.NoError(b, err)
	return printed
}

func cpuSeconds(b *testing.B, pid int) float64 {
	process, err := procfs.NewProc(pid)
	require.NoError(b, err)
	stat, err := process.Stat()
	require.NoError(b, err)
	return stat.CPUTime()
}

func goal(number int) crdt.Task { return crdt.Task(fmt.Sprintf("goal-%06d", number)) }

// site is the anchor's process, and the members that call it.
type site struct {
	b           *testing.B
	dir, listen string
	process     *exec.Cmd
	anchors     []crdt.Key
	clients     []*service.Client
}

// writeRepository lays the goals out as unsorry does, which the anchor reads without Lean.
func (s *site) writeRepository() {
	const record = "𝔸5.1.goal.%[1]s@2027-01-01\nγ≔unsorry.goal\n⟦Ω:Goal⟧{\n  id≜%[1]s\n  phase≜prove\n  status≜open\n  difficulty≜1\n}\n" +
		"⟦Λ:Artifact⟧{\n  lean≜goals/%[1]s.lean\n  sha≜∅\n}\n⟦Ε⟧⟨δ≜0.60;τ≜◊⁺⟩\n"
	root := filepath.Join(s.dir, "repository")
	require.NoError(s.b, os.MkdirAll(filepath.Join(root, "goals"), 0o700))
	write := func(path, text string) {
		require.NoError(s.b, os.WriteFile(filepath.Join(root, path), []byte(text), 0o600))
	}
	write("lean-toolchain", "leanprover/lean4:v"+toolchain.Default+"\n")
	write("lakefile.toml", "name = \"bench\"\n")
	write("qedmesh.toml", fmt.Sprintf("[leases]\nstrict = [\"*\"]\nper_actor = %d\n", *leases))
	for i := range *leases + 1 {
		id := string(goal(i))
		if i == *leases {
			id = "spare" // it is never leased, so only the pool can know of it
		}
		write("goals/"+id+".aisp", fmt.Sprintf(record, id))
		write("goals/"+id+".lean", fmt.Sprintf("theorem t%[1]d (a : Nat) : a + %[1]d = %[1]d + a := by\n  sorry\n", i))
	}
}

func (s *site) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(s.b.Context(), filepath.Join(s.dir, "qedmesh"),
		append(args, "--repo", filepath.Join(s.dir, "repository"), "--data", filepath.Join(s.dir, "data"))...)
	command.Env = append(os.Environ(), "XDG_CONFIG_HOME="+filepath.Join(s.dir, "config"), "UNSORRY_AGENT_ID=bench", "UNSORRY_GOAL_LOCK_DIR="+s.dir)
	return command
}

func (s *site) start() {
	process := s.command("anchor", "--listen", s.listen)
	process.Stderr = os.Stderr
	printed, err := process.StdoutPipe()
	require.NoError(s.b, err)
	require.NoError(s.b, process.Start())
	s.b.Cleanup(func() { _ = process.Wait() })
	s.process = process
	_, err = printed.Read(make([]byte, 1)) // its first word comes once it listens
	require.NoError(s.b, err)
	go func() { _, _ = io.Copy(io.Discard, printed) }()
}

// connect starts real members, which also take in and verify every announcement of grants.
func (s *site) connect() {
	text, err := s.command("invite").Output()
	require.NoError(s.b, err)
	invite, err := gossip.ParseInvite(string(text))
	require.NoError(s.b, err)
	s.anchors = invite.Anchors
	for range *connections {
		_, key, err := ed25519.GenerateKey(nil)
		require.NoError(s.b, err)
		host, err := gossip.Start(gossip.Config{
			Key: key, Membership: invite.Membership(), Memory: dssync.MutexWrap(datastore.NewMapDatastore()),
			Blob: func(crdt.Hash) ([]byte, error) { return nil, datastore.ErrNotFound },
		})
		require.NoError(s.b, err)
		s.b.Cleanup(func() { _ = host.Close() })
		go func() {
			for range host.Events() {
			}
		}()
		s.clients = append(s.clients, service.NewClient(func(ctx context.Context, to crdt.Key) (service.Stream, error) {
			return host.NewStream(ctx, to, service.Protocol)
		}))
	}
}

func (s *site) do(client int, request anchor.Request) *anchor.Answer {
	if request.Op.Writes() {
		request.ID, request.Owner = anchor.RequestID(rand.Uint64()), fmt.Sprint("client", client)
	}
	return s.clients[client%len(s.clients)].Do(s.b.Context(), s.anchors, request)
}

func (s *site) ask(client int, request anchor.Request) error {
	if answer := s.do(client, request); answer.Refusal != "" {
		return errors.New(answer.Reason)
	}
	return nil
}

// await repeats a request until every connection has had it granted.
func (s *site) await(request anchor.Request) {
	for client := range s.clients {
		require.Eventually(s.b, func() bool { return s.ask(client, request) == nil }, 10*time.Minute, 5*time.Millisecond)
	}
}

func (s *site) countLeases() (count int) {
	for request, more := (anchor.Request{Op: anchor.List}), true; more; {
		page := s.do(0, request)
		count, more, request = count+len(page.Holders), page.More, request.NextPage(*page)
	}
	return count
}

type memory struct{ resident, peak float64 }

func (s *site) megabytes() memory {
	process, err := procfs.NewProc(s.process.Process.Pid)
	require.NoError(s.b, err)
	status, err := process.NewStatus()
	require.NoError(s.b, err)
	return memory{float64(status.VmRSS) / 1e6, float64(status.VmHWM) / 1e6}
}
