package service_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/anchor/service"
	"github.com/qedmesh/qedmesh/internal/anchor/store"
	"github.com/qedmesh/qedmesh/internal/testkit/damagetest"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// leasedGoals are leased by ann. One more is not.
const leasedGoals = 12

type asker func(who string, op anchor.Op, goal int) *anchor.Answer

// serveOnce runs an anchor on dir for as long as use does, and returns its warnings.
func serveOnce(t *testing.T, dir string, witness *store.Witness, use func(asker)) (warnings []string) {
	policy := anchor.DefaultPolicy()
	policy.Strict = []string{"*"}
	rules, err := policy.Compile()
	require.NoError(t, err)
	kept, err := store.Open("badger", dir, "")
	require.NoError(t, err)
	served, err := service.Open(t.Context(), service.Config{
		Store: kept, Witness: witness, Rules: rules,
		Publish: func([]anchor.Announcement) {}, Warn: func(text string) { warnings = append(warnings, text) },
	})
	require.NoError(t, err)
	for i := range leasedGoals + 1 {
		served.SetGoals([]anchor.Goal{{Subject: crdt.Subject{Task: goalName(i)}}}, true)
	}
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- served.Run(ctx) }()
	defer func() {
		stop()
		require.NoError(t, <-ended)
		require.NoError(t, kept.Close())
	}()
	use(func(who string, op anchor.Op, goal int) *anchor.Answer {
		request := anchor.Request{Op: op, ID: anchor.RequestID(goal + 1), Task: goalName(goal), Owner: who, Profile: crdt.Person}
		return served.Do(ctx, anchor.Call{From: crdt.Key(crdt.Sum([]byte(who))), Request: request})
	})
	return warnings
}

func leaseAll(t *testing.T) func(asker) {
	return func(ask asker) {
		for i := range leasedGoals {
			require.Empty(t, ask("ann", anchor.Acquire, i).Refusal)
		}
	}
}

func copyOf(t *testing.T, dir string) string {
	copied := t.TempDir()
	require.NoError(t, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

func TestNoDamageToALedgerGrantsASecondLease(t *testing.T) {
	stopped := t.TempDir()
	var crashed string
	serveOnce(t, stopped, nil, func(ask asker) {
		leaseAll(t)(ask)
		crashed = copyOf(t, stopped)
	})
	for name, dir := range map[string]string{"stopped": stopped, "crashed": crashed} {
		// Each case is a copy, and the stamp alone would give it away.
		require.NoError(t, os.Remove(filepath.Join(dir, "stamp")))
		for _, fault := range damagetest.Plan(t, dir, 1, 3) {
			t.Run(fmt.Sprint(name, " ", fault), func(t *testing.T) {
				damaged, held := fault.Copy(t, dir), 0
				var spare anchor.Refusal
				warnings := serveOnce(t, damaged, nil, func(ask asker) {
					for i := range leasedGoals {
						held += len(ask("bob", anchor.Inspect, i).Holders)
					}
					require.Contains(t, []anchor.Refusal{anchor.Held, anchor.Recovering}, ask("bob", anchor.Acquire, leasedGoals-1).Refusal)
					spare = ask("bob", anchor.Acquire, leasedGoals).Refusal
				})
				require.NotRegexp(t, `(?i)badger|checksum|MANIFEST|EOF`, strings.ReplaceAll(strings.Join(warnings, "\n"), damaged, ""))
				require.GreaterOrEqual(t, held, intactLeases(t, dir, fault))
				if filepath.Ext(fault.Path) != ".vlog" && filepath.Base(fault.Path) != "extent" {
					require.Empty(t, spare, "nothing was lost, so nothing waits: %v", warnings)
				}
				if held < leasedGoals {
					require.Equal(t, anchor.Recovering, spare)
					serveOnce(t, damaged, nil, func(ask asker) {
						require.Equal(t, anchor.Recovering, ask("cat", anchor.Acquire, leasedGoals).Refusal, "also after a restart")
					})
				}
			})
		}
	}
}

// intactLeases counts the histories whose entries in the log a fault leaves alone.
func intactLeases(t *testing.T, dir string, fault damagetest.Fault) (count int) {
	if filepath.Ext(fault.Path) != ".vlog" {
		return leasedGoals
	}
	log, err := os.ReadFile(filepath.Join(dir, fault.Path))
	require.NoError(t, err)
	end := map[damagetest.Kind]int{damagetest.Flipped: fault.Offset + 1, damagetest.Zeroed: fault.Offset + damagetest.BlockBytes}[fault.Kind]
	starts := append(damagetest.EntryStarts(log), len(log))
	for i, start := range starts[:len(starts)-1] {
		spared := starts[i+1] <= fault.Offset || end != 0 && start >= end
		if spared && strings.Contains(string(log[start:starts[i+1]]), "/ledger/t") {
			count++
		}
	}
	return count
}

func TestACopiedOrRolledBackLedgerGrantsNothing(t *testing.T) {
	for name, test := range map[string]struct {
		witnessed bool
		// goBack returns the directory to start on, given the present one and an older copy.
		goBack func(dir, old string) string
	}{
		"on another machine": {false, func(_, old string) string { return old }},
		"copied over in place": {false, func(dir, old string) string {
			stamp, err := os.ReadFile(filepath.Join(old, "stamp"))
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(filepath.Join(dir, "stamp"), stamp, 0o600))
			return dir
		}},
		"a snapshot, or an older version's copy": {true, func(_, old string) string {
			require.NoError(t, os.Remove(filepath.Join(old, "stamp")))
			return old
		}},
		"deleted": {true, func(string, string) string { return t.TempDir() }},
	} {
		t.Run(name, func(t *testing.T) {
			dir, path := t.TempDir(), filepath.Join(t.TempDir(), "witness")
			witness := func() *store.Witness {
				if !test.witnessed {
					return nil
				}
				opened, err := store.OpenWitness(path)
				require.NoError(t, err)
				t.Cleanup(func() { require.NoError(t, opened.Close()) })
				return opened
			}
			serveOnce(t, dir, witness(), func(ask asker) { ask("ann", anchor.Inspect, 0) })
			old, moved := copyOf(t, dir), filepath.Join(t.TempDir(), "moved")
			require.NoError(t, os.Rename(dir, moved))
			require.Empty(t, serveOnce(t, moved, witness(), leaseAll(t)), "a restart or a rename loses nothing")

			serveOnce(t, test.goBack(moved, old), witness(), func(ask asker) {
				require.Equal(t, anchor.Recovering, ask("bob", anchor.Acquire, leasedGoals).Refusal)
			})
		})
	}
}
