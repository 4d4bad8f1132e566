// Package worker runs Lean for the rest of qedmesh. It embeds the workers' Lean
// source, compiles it once for each toolchain, and keeps the processes warm and
// sandboxed.
package worker

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/pbnjay/memory"
	"golang.org/x/sync/errgroup"

	"github.com/qedmesh/qedmesh/verify/progress"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

// Role is what a worker is trusted with. No process ever changes its role.
type Role int

const (
	// Elaborator sees only the repository's source and our own tactics. It alone
	// may make a goal's certificate.
	Elaborator Role = iota
	// Quarantine elaborates source from peers and models. Only the judge can
	// vouch for what it answers.
	Quarantine
	// judge replays certificates, and never sees source.
	judge
	roles
)

const (
	defaultIdleTime = 5 * time.Minute
	importTime      = 10 * time.Minute // Mathlib from a cold, slow disk
	filesKept       = 4                // by a worker, however long they are
	warmImports     = 2                // for how many sets of imports a full set of workers is kept
	// About what it costs to start a judge, and to have it audit the usual tactics' lemmas.
	judgeWait = 500 * time.Millisecond
	// A worker that has grown by this much since its imports, as exact?'s index makes
	// it, is kept for a tenth of the idle time. Not less: it would build that again.
	maxGrowth = 100 << 20
)

var (
	// ErrClosed is what a pool answers after Close.
	ErrClosed = errors.New("the Lean workers have been shut down")
	// ErrNoSandbox is why Acquire lends no Quarantine worker on some machines.
	ErrNoSandbox = errors.New("others' source is not elaborated without a sandbox")
)

// Config says where and within what bounds a pool's workers run.
type Config struct {
	Toolchain  toolchain.Toolchain
	Supervisor *sandbox.Supervisor
	Project    string   // the workers' folder, and one of their Sources; empty for none
	Read       []string // what they may read beside the toolchain and the Sources
	// Sources and Private are as in sandbox.Permissions.
	Sources, Private []string

	Workers  int           // how many of one role work at once; by default one a core
	Memory   uint64        // private bytes for all together; by default half the machine's
	IdleTime time.Duration // after which an unused worker ends; by default five minutes
	// Tell, if set, gets a line now and then while the workers are compiled.
	Tell func(string)
	// Indexes, if set, is the folder in which the indexes of imported lemmas are kept and shared.
	Indexes string
	// Waits, if set, reports imports and indexing that take long.
	Waits *progress.Reporter
}

// Pool keeps workers warm, by role and imports. Its methods may run at the same time.
type Pool struct {
	config  Config
	command sandbox.Command
	inUse   *flock.Flock // keeps the program from being pruned
	slots   [roles]chan struct{}
	// indexing holds, by an index's key, a channel that is full while a worker finds or computes it.
	indexing sync.Map

	mu       sync.Mutex
	closed   bool
	workers  []*Worker     // least recently used first
	warm     int           // how many of them are kept
	released chan struct{} // closed and replaced at each release
}

type key struct {
	role     Role
	request  [sha256.Size]byte
	revision string
	temp     bool // it has a folder for temporary files
}

// NewPool compiles the workers if need be. It starts none.
func NewPool(ctx context.Context, config Config) (*Pool, error) {
	program, err := Build(ctx, config.Supervisor, config.Toolchain, config.Tell)
	if err != nil {
		return nil, err
	}
	p := newPool(config, program)
	pruneIndexes(config.Indexes, maxIndexBytes)
	_, _ = p.inUse.TryRLock() // without locks, a program is spared only for being recent
	return p, nil
}

func newPool(config Config, program string) *Pool {
	config.Workers = cmp.Or(config.Workers, runtime.GOMAXPROCS(0))
	config.Memory = cmp.Or(config.Memory, memory.TotalMemory()/2)
	config.IdleTime = cmp.Or(config.IdleTime, defaultIdleTime)
	p := &Pool{config: config, inUse: lockOf(program), released: make(chan struct{}), command: sandbox.Command{
		Path: program,
		Dir:  cmp.Or(config.Project, filepath.Dir(program)),
		Env:  config.Toolchain.Env(),
		Permissions: &sandbox.Permissions{
			Read:    slices.Concat([]string{program, config.Toolchain.Root}, config.Read),
			Sources: append([]string{config.Project}, config.Sources...), Private: config.Private,
		},
	}}
	for role := range p.slots {
		p.slots[role] = make(chan struct{}, config.Workers)
	}
	p.KeepWarm(warmImports)
	return p
}

// KeepWarm keeps enough workers for that many sets of imports, as far as memory allows.
func (p *Pool) KeepWarm(imports int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.warm = imports * int(roles) * p.config.Workers
}

// Acquire lends a worker that has loaded imports, and waits while all of its role
// are busy. It prefers one that was lately acquired with the same affinity, such as a
// file's path. A *LeanError means that the imports do not load.
func (p *Pool) Acquire(ctx context.Context, role Role, imports Imports, affinity string) (*Worker, error) {
	if role == Quarantine {
		if err := sandbox.Available(); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNoSandbox, err)
		}
	}
	request := imports.request(role)
	wanted := key{role, request.digest(), imports.Revision, role == Elaborator || role == Quarantine && imports.Temp}
	u, urgent := ctx.Value(urgencyKey{}).(*urgency)
	if urgent && role != judge {
		w, err := p.acquireUrgently(ctx, u, wanted, request, affinity)
		return p.lend(w, affinity, u), err
	}
	if s, isSpare := ctx.Value(spareKey{}).(*spare); isSpare && role != judge {
		w, err := p.acquireSpare(ctx, s, wanted, request, affinity)
		return p.lend(w, affinity, nil), err
	}
	select {
	case p.slots[role] <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	w := p.reuse(ctx, wanted, affinity)
	if w == nil {
		var err error
		w, err = p.start(ctx, wanted, request)
		if err != nil {
			<-p.slots[role]
			return nil, err
		}
	}
	return p.lend(w, affinity, nil), nil
}

// lend notes who has a worker, which may be nil, and returns it.
func (p *Pool) lend(w *Worker, affinity string, u *urgency) *Worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w != nil {
		others := slices.DeleteFunc(w.affinities, func(other string) bool { return other == affinity })
		w.affinities, w.urgency = append(others[max(len(others)-filesKept+1, 0):], affinity), u
	}
	return w
}

// Warm has a worker of each role load imports, all at the same time.
func (p *Pool) Warm(ctx context.Context, imports Imports) error {
	var group errgroup.Group
	for role := range roles {
		group.Go(func() error {
			w, err := p.Acquire(ctx, role, imports, "")
			if err == nil {
				w.Release()
			}
			return err
		})
	}
	return group.Wait()
}

// reuse lends a running worker, or returns nil if it is better to start one.
func (p *Pool) reuse(ctx context.Context, wanted key, affinity string) *Worker {
	ctx, cancel := context.WithTimeout(ctx, judgeWait)
	defer cancel()
	for {
		w, soon := p.takeIdle(wanted, affinity)
		if soon == nil {
			return w
		}
		select {
		case <-soon:
		case <-ctx.Done():
			return nil
		}
	}
}

// takeIdle acquires an idle worker if there is one. If not, soon may be a channel that closes at the next release: a replay
// ends sooner than a judge starts, so one caller waits for each busy judge.
func (p *Pool) takeIdle(wanted key, affinity string) (best *Worker, soon <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	busy := 0
	for _, w := range p.workers {
		switch {
		case w.key != wanted || !w.process.alive():
		case w.idle == nil:
			busy++
		case best == nil || w.knows(affinity):
			best = w
		}
	}
	if best != nil {
		best.idle.Stop()
		best.idle = nil
		best.process.SetIdle(false)
	} else if wanted.role == judge && len(p.slots[judge]) <= 2*busy {
		soon = p.released
	}
	return best, soon
}

func (p *Pool) start(ctx context.Context, k key, request importRequest) (*Worker, error) {
	defer p.config.Waits.Begin("Lean is loading the imports").End()
	command := p.command
	command.Permissions = new(*command.Permissions)
	index := p.newIndexSlot(k.role, request, command.Permissions)
	var temp tempFolder
	if k.temp {
		temp = newTempFolder(&command)
	}
	process, err := startProcess(p.config.Supervisor, command)
	if err != nil {
		_ = os.RemoveAll(index.draft)
		temp.remove()
		return nil, err
	}
	w := &Worker{pool: p, process: process, key: k, index: index, temp: temp, started: time.Now()}
	p.mu.Lock()
	if p.closed {
		err = ErrClosed
	}
	p.workers = append(p.workers, w)
	p.mu.Unlock()
	if err == nil {
		_, err = w.Call(ctx, opImport, request, new(bool), sandbox.Limits{Wall: importTime})
	}
	if err != nil {
		p.evict(func(other *Worker) bool { return other == w })
		return nil, err
	}
	w.imported, process.importing = w.usage.Memory, sandbox.Limits{CPU: w.usage.CPU, Wall: time.Since(w.started)}
	return w, nil
}

// evict ends the workers that unwanted picks, asking about the least recently used first.
func (p *Pool) evict(unwanted func(*Worker) bool) {
	var evicted []*Worker
	p.mu.Lock()
	p.workers = slices.DeleteFunc(p.workers, func(w *Worker) bool {
		if !unwanted(w) {
			return false
		}
		if w.idle != nil {
			w.idle.Stop()
		}
		evicted = append(evicted, w)
		return true
	})
	p.mu.Unlock()
	for _, w := range evicted {
		w.process.Kill()
		_ = os.RemoveAll(w.index.draft) // or it is pruned later
		w.temp.remove()
	}
}

// Close ends every worker, the busy ones too.
func (p *Pool) Close() error {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.evict(func(*Worker) bool { return true })
	return p.inUse.Unlock()
}
