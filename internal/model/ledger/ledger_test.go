package ledger

import (
	"context"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

var (
	limit = Amount{Calls: 5, Tokens: 1000, Time: time.Hour}
	call  = Amount{Calls: 1, Tokens: 400, Time: time.Minute}
)

func reserve(t *testing.T, a *Account, least, most Amount) Reservation {
	t.Helper()
	reserved, err := a.Reserve(t.Context(), least, most)
	require.NoError(t, err)
	return reserved
}

func requireExhausted(t *testing.T, a *Account, want Amount) Exhausted {
	t.Helper()
	var exhausted *Exhausted
	_, err := a.Reserve(t.Context(), want, want)
	require.ErrorAs(t, err, &exhausted)
	return *exhausted
}

func TestAReservationThatIsNeverSettledStaysSpent(t *testing.T) {
	dir := t.TempDir()
	reserve(t, NewAccount(dir, "a", limit), call, call)
	reserve(t, NewAccount(dir, "a", limit), call, call)
	require.Equal(t, call.plus(call), requireExhausted(t, NewAccount(dir, "a", limit), call).Spent)
	reserve(t, NewAccount(dir, "another", limit), call, call)
}

func TestEachCapBinds(t *testing.T) {
	for _, used := range []Amount{{Calls: 5}, {Tokens: 601}, {Time: time.Hour}} {
		a := NewAccount(t.TempDir(), "a", limit)
		require.NoError(t, reserve(t, a, call, call).Settle(used))
		require.Equal(t, used, requireExhausted(t, a, call).Spent)
	}
}

func TestTheLastCallGetsWhatIsLeft(t *testing.T) {
	a := NewAccount(t.TempDir(), "a", limit)
	require.NoError(t, reserve(t, a, call, call).Settle(Amount{Tokens: 850}))
	require.Equal(t, Amount{1, 150, time.Minute}, reserve(t, a, Amount{1, 100, time.Second}, call).Amount)
}

func TestACallWaitsForWhatOthersGiveBack(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		a := NewAccount(dir, "a", limit)
		first := reserve(t, a, call, call)
		reserve(t, a, call, call)

		stopped, stop := context.WithCancel(t.Context())
		stop()
		_, err := a.Reserve(stopped, call, call)
		require.ErrorIs(t, err, context.Canceled)

		third := make(chan Reservation, 1)
		go func() { third <- reserve(t, a, call, call) }()
		synctest.Wait()
		require.Empty(t, third)
		require.NoError(t, first.Settle(Amount{Calls: 1, Tokens: 10}))
		require.Equal(t, call, (<-third).Amount)
	})
}

func TestManyNodesShareOneCap(t *testing.T) {
	dir := t.TempDir()
	var granted atomic.Int32
	var nodes sync.WaitGroup
	for range 20 {
		nodes.Go(func() {
			if _, err := NewAccount(dir, "a", limit).Reserve(t.Context(), Amount{Calls: 1}, Amount{Calls: 1}); err == nil {
				granted.Add(1)
			}
		})
	}
	nodes.Wait()
	require.EqualValues(t, limit.Calls, granted.Load())
}

func TestOnlyALaterDayBringsNewCaps(t *testing.T) {
	now := time.Date(2030, 5, 5, 23, 0, 0, 0, time.UTC)
	a := NewAccount(t.TempDir(), "a", limit)
	a.now = func() time.Time { return now }
	require.NoError(t, reserve(t, a, call, call).Settle(limit))
	require.Equal(t, now.Add(time.Hour), requireExhausted(t, a, call).Until)

	now = now.Add(-2 * day)
	requireExhausted(t, a, call)

	now = now.Add(3 * day)
	overnight := reserve(t, a, call, call)
	now = now.Add(day)
	require.NoError(t, overnight.Settle(Amount{}))
	spent, err := a.Spent()
	require.NoError(t, err)
	require.Zero(t, spent, "yesterday's refund is no credit for today")
}

func TestADamagedLedgerAllowsNoCall(t *testing.T) {
	a := NewAccount(t.TempDir(), "a", limit)
	require.NoError(t, os.WriteFile(a.path(), []byte("{"), 0o600))
	_, err := a.Reserve(t.Context(), call, call)
	require.ErrorContains(t, err, "spent.json")
}
