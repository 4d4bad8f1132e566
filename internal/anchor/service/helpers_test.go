package service_test

import (
	"bufio"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ipfs/go-datastore"
	dssync "github.com/ipfs/go-datastore/sync"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/gossip"
	"github.com/qedmesh/qedmesh/internal/anchor/service"
	"github.com/qedmesh/qedmesh/internal/anchor/store"
	"github.com/qedmesh/qedmesh/internal/testkit/etcdtest"
	"github.com/qedmesh/qedmesh/node/anchor"
)

const (
	anchorVariable = "QEDMESH_TEST_ANCHOR"
	goalCount      = 2000
	admins         = 16
)

// TestMain lets the test binary be an anchor, so that a test can kill one.
func TestMain(m *testing.M) {
	if text := os.Getenv(anchorVariable); text != "" {
		var a anchorProcess
		fmt.Fprintln(os.Stderr, errors.Join(json.Unmarshal([]byte(text), &a), a.serve()))
		os.Exit(1)
	}
	m.Run()
}

func privateKey(name string) ed25519.PrivateKey {
	seed := crdt.Sum([]byte(name))
	return ed25519.NewKeyFromSeed(seed[:])
}

func clientName(i int) string { return fmt.Sprint("client", i) }

// Even goals have one slot and odd ones two. Each has an alias.
func goalName(i int) crdt.Task  { return crdt.Task(fmt.Sprint("g", i)) }
func aliasName(i int) crdt.Task { return "also-" + goalName(i) }
func capOf(i int) int           { return 1 + i%2 }

func startHost(name string, listen, seeds []string) (*gossip.Host, error) {
	membership, err := gossip.OpenMesh("test", seeds)
	if err != nil {
		return nil, err
	}
	host, err := gossip.Start(gossip.Config{
		Key: privateKey(name), Membership: membership, Listen: listen, Memory: dssync.MutexWrap(datastore.NewMapDatastore()),
		Blob: func(crdt.Hash) ([]byte, error) { return nil, datastore.ErrNotFound },
	})
	if err == nil {
		go func() {
			for range host.Events() {
			}
		}()
	}
	return host, err
}

// anchorProcess is an anchor in a process of its own.
type anchorProcess struct {
	Name, Listen, Store, Dir string
	Goals                    int

	address string
	command *exec.Cmd
}

func (a *anchorProcess) key() crdt.Key { return gossip.KeyOf(privateKey(a.Name)) }

func (a *anchorProcess) serve() error {
	policy := anchor.DefaultPolicy()
	policy.Strict, policy.Attempts, policy.PerActor = []string{"*"}, anchor.MaxAttempts, anchor.MaxLeases
	policy.Aliases, policy.Competitions = map[crdt.Task]crdt.Task{}, map[crdt.Task]int{}
	goals := make([]anchor.Goal, a.Goals)
	for i := range goals {
		goals[i].Task, goals[i].Statement = goalName(i), crdt.Sum([]byte(goalName(i)))
	}
	for i := range goalCount {
		if policy.Aliases[aliasName(i)] = goalName(i); capOf(i) > 1 {
			policy.Competitions[goalName(i)] = capOf(i)
		}
	}
	for i := range admins {
		policy.Admins = append(policy.Admins, gossip.KeyOf(privateKey(clientName(i))))
	}
	rules, err := policy.Compile()
	if err != nil {
		return err
	}
	ledger, err := store.Open(a.Store, a.Dir, "test")
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	served, err := service.Open(ctx, service.Config{
		Key: a.key(), Incarnation: crdt.Incarnation(rand.Uint32()), Store: ledger, Rules: rules,
		Publish: func([]anchor.Announcement) {}, Warn: func(string) {},
	})
	if err != nil {
		return err
	}
	served.SetGoals(goals, true)
	host, err := startHost(a.Name, []string{a.Listen}, nil)
	if err != nil {
		return err
	}
	host.Handle(service.Protocol, func(from crdt.Key, stream network.Stream) { served.Serve(from, stream) })
	fmt.Println(host.Addresses()[0])
	go func() { // it ends with the test, however that ends
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	return served.Run(ctx)
}

func (a *anchorProcess) start(t testing.TB) {
	text, err := json.Marshal(a)
	require.NoError(t, err)
	command := exec.CommandContext(t.Context(), os.Args[0])
	command.Env, command.Stderr = append(os.Environ(), anchorVariable+"="+string(text)), os.Stderr
	_, err = command.StdinPipe()
	require.NoError(t, err)
	output, err := command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() })
	line, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	a.command, a.address = command, strings.TrimSpace(line)
}

func (a *anchorProcess) kill(t testing.TB) {
	require.NoError(t, a.command.Process.Kill())
	require.Error(t, a.command.Wait())
}

func startAnchors(t testing.TB, count, goals int, location string) (anchors []*anchorProcess) {
	for i, address := range etcdtest.FreeAddresses(t, count) {
		_, port, _ := strings.Cut(address, ":")
		a := &anchorProcess{Name: fmt.Sprint("anchor", i), Listen: "/ip4/127.0.0.1/tcp/" + port, Store: location, Dir: t.TempDir(), Goals: goals}
		a.start(t)
		anchors = append(anchors, a)
	}
	return anchors
}

// caller is a node with its own key and connections.
type caller struct {
	client  *service.Client
	anchors []crdt.Key
	// deaf loses each answer, and the stream with it, after the anchor has acted.
	deaf atomic.Bool
}

type lossyStream struct {
	network.Stream
	deaf *atomic.Bool
}

func (s lossyStream) Read(buffer []byte) (int, error) {
	count, err := s.Stream.Read(buffer)
	if s.deaf.Load() {
		return 0, io.ErrClosedPipe
	}
	return count, err
}

// newCaller returns the ith caller. Neighbours prefer different anchors, so that their writes conflict.
func newCaller(t testing.TB, i int, anchors []*anchorProcess) *caller {
	c := &caller{}
	var seeds []string
	for j := range anchors {
		a := anchors[(i+j)%len(anchors)]
		seeds, c.anchors = append(seeds, a.address), append(c.anchors, a.key())
	}
	host, err := startHost(clientName(i), nil, seeds)
	require.NoError(t, err)
	t.Cleanup(func() { _ = host.Close() })
	c.client = service.NewClient(func(ctx context.Context, key crdt.Key) (service.Stream, error) {
		stream, err := host.NewStream(ctx, key, service.Protocol)
		return lossyStream{stream, &c.deaf}, err
	})
	return c
}

// decide repeats one request until an anchor decides it. It returns nil if ctx ends first.
func (c *caller) decide(ctx context.Context, request anchor.Request) *anchor.Answer {
	request.ID = anchor.RequestID(rand.Uint64() | 1)
	pace := time.NewTicker(10 * time.Millisecond)
	defer pace.Stop()
	for ; ctx.Err() == nil; <-pace.C {
		try, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
		answer := c.client.Do(try, c.anchors, request)
		if cancel(); !answer.Refusal.TryAnother() {
			return answer
		}
	}
	return nil
}
