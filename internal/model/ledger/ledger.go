// Package ledger owns the daily caps of model lanes. A call is paid for on disk
// before it is made, so a crash can only count too much.
package ledger

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/gofrs/flock"

	"github.com/qedmesh/qedmesh/internal/statefile"
	"github.com/qedmesh/qedmesh/internal/usertext"
)

const day = 24 * time.Hour

// Amount is a cap, or what counts against one.
type Amount struct {
	Calls  int           `json:"calls"`
	Tokens int           `json:"tokens"`
	Time   time.Duration `json:"time_ns"`
}

func (a Amount) plus(b Amount) Amount {
	return Amount{a.Calls + b.Calls, a.Tokens + b.Tokens, a.Time + b.Time}
}

func (a Amount) minus(b Amount) Amount {
	return Amount{a.Calls - b.Calls, a.Tokens - b.Tokens, a.Time - b.Time}
}

func (a Amount) within(b Amount) Amount {
	return Amount{min(a.Calls, b.Calls), min(a.Tokens, b.Tokens), min(a.Time, b.Time)}
}

// Of says how much of a cap the amount is.
func (a Amount) Of(limit Amount) string {
	return fmt.Sprintf("%d of %d calls, %s of %s tokens, %s of %s", a.Calls, limit.Calls,
		humanize.Comma(int64(a.Tokens)), humanize.Comma(int64(limit.Tokens)), usertext.Duration(a.Time.Round(time.Second)), usertext.Duration(limit.Time))
}

// page is the file: what each account has spent on one day.
type page struct {
	Day   time.Time         `json:"day"` // its first instant, in UTC
	Spent map[string]Amount `json:"spent"`
}

// Account is one lane's spending. All processes that give the same folder and name share it.
type Account struct {
	dir, name string
	limit     Amount
	now       func() time.Time

	mu      sync.Mutex
	open    int           // this process's reservations
	settled chan struct{} // closed when the next of them is settled
}

// NewAccount returns a lane's account. It touches no file yet.
func NewAccount(dir, name string, limit Amount) *Account {
	return &Account{dir: dir, name: name, limit: limit, now: time.Now, settled: make(chan struct{})}
}

// Exhausted is the error for a call that today's cap has no room for.
type Exhausted struct {
	Spent, Limit Amount
	Until        time.Time
}

func (e *Exhausted) Error() string {
	return "today's caps leave no room for another call (" + e.Spent.Of(e.Limit) + ")"
}

// Reservation is what one call may use.
type Reservation struct {
	Amount
	account *Account
	day     time.Time
}

// Reserve takes most from what is left of today's cap. Short of that it waits for
// the calls under way to give back what they did not use, and then takes what is
// left, if that covers least.
func (a *Account) Reserve(ctx context.Context, least, most Amount) (Reservation, error) {
	for {
		reserved, settled, err := a.tryReserve(least, most)
		if settled == nil {
			return reserved, err
		}
		select {
		case <-settled:
		case <-ctx.Done():
			return Reservation{}, ctx.Err()
		}
	}
}

func (a *Account) tryReserve(least, most Amount) (reserved Reservation, wait <-chan struct{}, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	err = a.update(func(today page) error {
		spent := today.Spent[a.name]
		granted := most.within(a.limit.minus(spent))
		switch {
		case granted != most && a.open > 0:
			wait = a.settled
		case least.within(granted) != least:
			return &Exhausted{Spent: spent, Limit: a.limit, Until: today.Day.Add(day)}
		default:
			today.Spent[a.name], reserved = spent.plus(granted), Reservation{granted, a, today.Day}
		}
		return nil
	})
	if err == nil && wait == nil {
		a.open++
	}
	return reserved, wait, err
}

// Settle replaces the reservation with what the call used. Call it once.
func (r Reservation) Settle(used Amount) error {
	a := r.account
	a.mu.Lock()
	defer a.mu.Unlock()
	a.open--
	close(a.settled)
	a.settled = make(chan struct{})
	return a.update(func(today page) error {
		if today.Day.Equal(r.day) {
			today.Spent[a.name] = today.Spent[a.name].minus(r.Amount).plus(used)
		}
		return nil
	})
}

// Spent returns what counts against today's cap.
func (a *Account) Spent() (Amount, error) {
	today, err := a.read()
	return today.Spent[a.name], err
}

func (a *Account) path() string { return filepath.Join(a.dir, "spent.json") }

func (a *Account) read() (page, error) {
	var saved page
	err := statefile.Load(a.path(), &saved)
	// A clock that is set back opens no new day.
	if today := a.now().UTC().Truncate(day); today.After(saved.Day) || saved.Spent == nil {
		saved = page{Day: today, Spent: map[string]Amount{}}
	}
	return saved, err
}

func (a *Account) update(change func(page) error) error {
	if err := os.MkdirAll(a.dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(a.path() + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	today, err := a.read()
	if err != nil {
		return fmt.Errorf("%w; no model is called until the file is mended or removed", err)
	}
	if err := change(today); err != nil {
		return err
	}
	return statefile.Save(a.path(), today)
}
