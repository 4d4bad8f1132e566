// Package service runs an anchor's ledger on a store, serves it over streams,
// and calls it from other nodes. Requests that arrive during one commit share
// the next, so the store syncs once for all of them.
package service

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/anchor/store"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node/anchor"
)

const (
	// storeRetryDelay is how long the service waits before it retries a store that did not answer.
	storeRetryDelay = 500 * time.Millisecond
	// announceEvery is how often a busy anchor speaks to the mesh. A quiet one speaks at once.
	announceEvery = 50 * time.Millisecond
	// maxConflicts bounds how often one batch is decided again for other anchors' writes.
	maxConflicts = 64
)

// Config is what a service starts with.
type Config struct {
	Key         crdt.Key
	Incarnation crdt.Incarnation
	Store       store.Store
	Witness     *store.Witness // may be nil
	Rules       *anchor.Rules
	// Publish has the anchor's node sign and announce what has been committed.
	Publish func([]anchor.Announcement)
	// Warn tells the operator what is wrong with the store, or why the anchor grants nothing.
	Warn func(string)
}

// Service is a running anchor. It is safe for concurrent use.
type Service struct {
	config Config
	calls  chan waiter
	done   chan struct{}
	start  time.Time

	// Run alone uses these.
	ledger      *anchor.Ledger
	heard       []*crdt.Record
	warned      problem
	unannounced []anchor.Announcement
	announced   time.Time

	mu      sync.Mutex
	updates []func()
	updated chan struct{}
}

// problem is why an anchor that runs grants nothing.
type problem uint8

const (
	noProblem problem = iota
	unreachable
	recovering
)

// warn reports a problem once, when it begins.
func (s *Service) warn(now problem, text string) {
	if now != s.warned && now != noProblem {
		s.config.Warn(text)
	}
	s.warned = now
}

// waiter is a call, and where its answer goes.
type waiter struct {
	call  anchor.Call
	tag   uint64
	reply chan<- answerFrame // has room, so sending never waits
}

// Open loads the ledger. The caller closes the store after Run has returned.
func Open(ctx context.Context, config Config) (*Service, error) {
	s := &Service{
		config:  config,
		calls:   make(chan waiter, 1024),
		done:    make(chan struct{}),
		updated: make(chan struct{}, 1),
		start:   time.Now(),
		ledger: anchor.New(anchor.Config{
			Key: config.Key, Incarnation: config.Incarnation,
			Substrate: config.Store.Name(), LostMemory: config.Store.LostMemory(), Witnessed: config.Witness.Epoch(),
		}, config.Rules),
	}
	if warning := config.Store.Warning(); warning != "" {
		config.Warn(warning)
	}
	return s, s.load(ctx)
}

func (s *Service) load(ctx context.Context) error {
	entries, err := s.config.Store.Load(ctx)
	if err != nil {
		return err
	}
	err = s.ledger.Load(entries)
	if errors.Is(err, anchor.ErrNewerFormat) {
		return fault.Usage(err)
	}
	return err
}

// SetRules changes the policy for every call made after it returns.
func (s *Service) SetRules(rules *anchor.Rules) { s.update(func() { s.ledger.SetRules(rules) }) }

// SetGoals passes on what the anchor's node knows of goals.
func (s *Service) SetGoals(goals []anchor.Goal, complete bool) {
	s.update(func() { s.ledger.SetGoals(goals, complete) })
}

// Hear passes on records that trusted anchors signed.
func (s *Service) Hear(records []*crdt.Record) {
	s.update(func() { s.heard = append(s.heard, records...) })
}

// Backup returns the ledger as this anchor last saw it.
func (s *Service) Backup(ctx context.Context) ([]anchor.Entry, error) {
	// Any call makes an anchor on etcd catch up with the others.
	if answer := s.Do(ctx, anchor.Call{From: s.config.Key, Request: anchor.Request{Op: anchor.List}}); answer.Refusal != "" {
		return nil, errors.New(answer.Reason)
	}
	result := make(chan []anchor.Entry, 1)
	s.update(func() { result <- s.ledger.Backup() })
	select {
	case entries := <-result:
		return entries, nil
	case <-s.done:
		return nil, errors.New(stopping().Reason)
	}
}

// update has Run call apply between two steps. It never waits.
func (s *Service) update(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.updates = append(s.updates, apply)
	select {
	case s.updated <- struct{}{}:
	default:
	}
}

func (s *Service) applyUpdates() {
	s.mu.Lock()
	updates := s.updates
	s.updates = nil
	s.mu.Unlock()
	for _, apply := range updates {
		apply()
	}
}

func stopping() *anchor.Answer {
	return &anchor.Answer{Refusal: anchor.Unavailable, Reason: "the anchor is stopping"}
}

// Do answers one call from this process.
func (s *Service) Do(ctx context.Context, call anchor.Call) *anchor.Answer {
	reply := make(chan answerFrame, 1)
	for calls := s.calls; ; calls = nil {
		select {
		case calls <- waiter{call: call, reply: reply}:
		case frame := <-reply:
			return frame.Answer
		case <-s.done:
			return stopping()
		case <-ctx.Done():
			return &anchor.Answer{Refusal: anchor.Unavailable, Reason: "the anchor did not answer in time"}
		}
	}
}

// Run serves until ctx ends, the store fails for good, or a rival anchor is met.
func (s *Service) Run(ctx context.Context) error {
	defer close(s.done)
	defer s.announce()
	timer := time.NewTimer(0)
	defer timer.Stop()
	var batch []waiter
	for {
		batch = batch[:0]
		select {
		case <-ctx.Done():
			return nil
		case first := <-s.calls:
			batch = append(batch, first)
		case <-s.updated:
		case <-timer.C:
		}
		for len(batch) < s.ledger.Room() && len(s.calls) > 0 {
			batch = append(batch, <-s.calls)
		}
		s.applyUpdates()
		wake, err := s.serve(ctx, batch)
		if err != nil && ctx.Err() == nil {
			return err
		}
		if pause := announceEvery - time.Since(s.announced); pause <= 0 {
			s.announce()
		} else if len(s.unannounced) > 0 {
			wake = min(wake, pause)
		}
		timer.Reset(wake)
	}
}

func (s *Service) announce() {
	if len(s.unannounced) > 0 {
		s.config.Publish(anchor.Coalesce(s.unannounced))
		s.unannounced, s.announced = nil, time.Now()
	}
}

// serve decides and commits one batch, and says how soon the next step is due.
func (s *Service) serve(ctx context.Context, batch []waiter) (time.Duration, error) {
	calls := make([]anchor.Call, len(batch))
	for i, waiting := range batch {
		calls[i] = waiting.call
	}
	outcome, err := s.commit(ctx, calls)
	if err != nil {
		// Those queued behind have waited as long, and are better off at another anchor.
		for range len(s.calls) {
			batch = append(batch, <-s.calls)
		}
		for _, waiting := range batch {
			waiting.reply <- answerFrame{Tag: waiting.tag, Answer: &anchor.Answer{Refusal: anchor.Unavailable, Reason: err.Error()}}
		}
		if errors.Is(err, store.ErrUnavailable) || errors.Is(err, store.ErrBehind) {
			s.warn(unreachable, err.Error())
			return storeRetryDelay, nil
		}
		return 0, fmt.Errorf("the anchor cannot keep its ledger: %w", err)
	}
	if err := s.config.Witness.See(outcome.Epoch); err != nil {
		s.config.Warn("a rollback of the ledger may go unnoticed: " + err.Error())
		s.config.Witness = nil
	}
	s.unannounced = append(s.unannounced, outcome.Publish...)
	for i, waiting := range batch {
		waiting.reply <- answerFrame{Tag: waiting.tag, Answer: outcome.Answers[i]}
	}
	if outcome.Rival != "" {
		return 0, fault.Usagef("%s", outcome.Rival)
	}
	if outcome.Recovering != "" {
		s.warn(recovering, outcome.Recovering)
	} else {
		s.warn(noProblem, "")
	}
	s.heard = s.heard[outcome.Heard:]
	if len(s.heard) > 0 {
		return 0, nil
	}
	s.heard = nil
	return outcome.Wake, nil
}

// commit steps the ledger and writes the result, retrying if another anchor wrote first. It goes to the store even with
// nothing to write: that is how an anchor on etcd knows that its answers, refusals and reads included, are current.
func (s *Service) commit(ctx context.Context, calls []anchor.Call) (outcome anchor.Outcome, err error) {
	for range maxConflicts {
		now := time.Now()
		outcome = s.ledger.Step(anchor.Clock{Wall: crdt.At(now), Monotonic: now.Sub(s.start)}, calls, s.heard)
		err = s.config.Store.Commit(ctx, outcome.Write)
		if err == nil {
			s.ledger.Commit()
			break
		}
		s.ledger.Rollback()
		if !errors.Is(err, store.ErrBehind) {
			break
		}
		if err := s.load(ctx); err != nil {
			return outcome, err
		}
	}
	return outcome, err
}
