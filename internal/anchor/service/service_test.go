package service_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"sync"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/anchor/service"
	"github.com/qedmesh/qedmesh/internal/anchor/store"
	"github.com/qedmesh/qedmesh/internal/testkit/etcdtest"
	"github.com/qedmesh/qedmesh/node/anchor"
)

func TestAHundredSimultaneousRequestsFillExactlyTheSlots(t *testing.T) {
	t.Run("badger", func(t *testing.T) { race(t, startAnchors(t, 1, goalCount, "badger")) })
	t.Run("etcd", func(t *testing.T) { race(t, startAnchors(t, 2, goalCount, etcdtest.Start(t, 1, true).Location)) })
}

func race(t *testing.T, anchors []*anchorProcess) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	callers := make([]*caller, 10)
	for i := range callers {
		callers[i] = newCaller(t, i, anchors)
		require.NotNil(t, callers[i].decide(ctx, anchor.Request{Op: anchor.List}))
	}
	for goal := range 2 {
		answers, start := make([]*anchor.Answer, 100), make(chan struct{})
		var asking sync.WaitGroup
		for i := range answers {
			request := anchor.Request{
				Op: anchor.Acquire, Owner: fmt.Sprint("owner", i),
				Task: []crdt.Task{goalName(goal), aliasName(goal)}[i/10%2], Profile: []crdt.Profile{crdt.Agent, crdt.Person}[i/20%2],
			}
			asking.Go(func() {
				<-start
				answers[i] = callers[i%len(callers)].decide(ctx, request)
			})
		}
		close(start)
		asking.Wait()

		story := callers[0].decide(ctx, anchor.Request{Op: anchor.Inspect, Task: aliasName(goal)})
		require.Len(t, story.Holders, capOf(goal))
		require.Len(t, story.Events, len(answers)-capOf(goal), "every refusal can be inspected")
		epochs := map[crdt.Epoch]bool{}
		for _, answer := range answers {
			if answer.Refusal == "" {
				epochs[answer.Lease.Epoch] = true
				require.Positive(t, answer.Lease.Remaining)
				continue
			}
			require.Equal(t, anchor.Held, answer.Refusal)
			for _, holder := range story.Holders {
				require.Contains(t, answer.Reason, holder.Name+" (")
			}
		}
		require.Len(t, epochs, capOf(goal))
	}
}

// script is a stream that delivers fixed bytes, and discards what is written.
type script struct{ io.Reader }

func (script) Write(data []byte) (int, error) { return len(data), nil }
func (script) SetDeadline(time.Time) error    { return nil }
func (script) Reset() error                   { return nil }

func FuzzServe(f *testing.F) {
	ledger, err := store.Open("badger", f.TempDir(), "")
	require.NoError(f, err)
	rules, err := anchor.DefaultPolicy().Compile()
	require.NoError(f, err)
	served, err := service.Open(f.Context(), service.Config{Store: ledger, Rules: rules, Publish: func([]anchor.Announcement) {}})
	require.NoError(f, err)
	ctx, ended := f.Context(), make(chan error)
	go func() { ended <- served.Run(ctx) }()
	f.Cleanup(func() {
		require.NoError(f, <-ended)
		require.NoError(f, ledger.Close())
	})

	frame, err := cbor.Marshal([]any{1, anchor.Request{Op: anchor.Acquire, ID: 1, Task: "g", Owner: "ann", Profile: crdt.Person}})
	require.NoError(f, err)
	f.Add(append([]byte{byte(len(frame))}, frame...))
	f.Add([]byte{0xff, 0xff, 0xff, 0x7f})
	f.Fuzz(func(t *testing.T, data []byte) {
		served.Serve(crdt.Key{1}, script{bytes.NewReader(data)})
		require.Empty(t, served.Do(t.Context(), anchor.Call{Request: anchor.Request{Op: anchor.List}}).Refusal)
	})
}
