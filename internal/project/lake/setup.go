package lake

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/verify/worker"
)

const (
	// maxBatch is the number of headers that Lake is asked about at once.
	maxBatch = 32
	// setupsKept bounds the answers in memory, of which one for Mathlib takes 70 kB.
	setupsKept = 512
	// retryAfter is how long a failure stands when no file has changed. Its cause
	// may lie elsewhere, as with a full disk or a lost network.
	retryAfter = time.Minute
	// unbuilt starts a setup's problem.
	unbuilt = "its imports do not build: "
)

// querySince is the first Lean whose `lake query` gives whole setups, and so many in one
// call. An older one is asked with `lake setup-file`. The benchmark links a later one in.
var querySince = "4.33"

// setup is what Lake says of a file once its imports are built, or why they are not.
type setup struct {
	worker.Setup
	problem string
	asked   string // the file that Lake was asked about
	partial bool   // it lacks what a module's imports hide from it, which the judge needs
	outside bool   // of every library
}

// setupKey is the same for all files that have the same setup.
type setupKey struct {
	group           string // see membership
	context, header crdt.Hash
}

// setups asks Lake once for each header in each library, and remembers the answers.
type setups struct {
	lake      *runner
	known     *lru.Cache[setupKey, setup]
	libraries atomic.Pointer[libraries] // written in turn
	turn      *semaphore.Weighted       // held while Lake is asked, and guards what follows

	checked   crdt.Hash // the configuration that Lake last loaded
	checkedAt time.Time
	invalid   error // and why it failed to

	// These two hold for the configuration of libraries.
	leanCommands map[string]string // by group
	wantsCache   bool              // Mathlib's cache may have what is not built

	artifactsOf *tree
	artifacts   map[*source]*artifact // nil for a file that has none
}

func newSetups(lake *runner) *setups {
	known, _ := lru.New[setupKey, setup](setupsKept) // fails only on a size of zero
	ss := &setups{lake: lake, known: known, turn: semaphore.NewWeighted(1)}
	ss.libraries.Store(&libraries{})
	return ss
}

func keyOf(t *tree, s *source, m membership) setupKey {
	return setupKey{group: m.group, context: t.contexts[s.path], header: s.headerDigest}
}

// recall returns a file's setup if Lake need not be asked.
func (ss *setups) recall(t *tree, s *source) (setup, bool) {
	l := ss.libraries.Load()
	m := l.of(s.path)
	known, ok := ss.known.Get(keyOf(t, s, m))
	if !ok || l.config != t.config || (s.private && known.partial) {
		return setup{}, false
	}
	if m.module != "" {
		known.Name = m.module
	}
	if known.Name == unknownModule {
		known.Name, known.outside = moduleName(s.path), true
	}
	known.problem = strings.ReplaceAll(known.problem, known.asked, s.path)
	return known, true
}

// of returns a file's setup. If Lake has to be asked, it is asked about the
// companions too.
func (ss *setups) of(ctx context.Context, t *tree, s *source, companions []*source) (setup, error) {
	if known, ok := ss.recall(t, s); ok {
		return known, nil
	}
	if err := ss.turn.Acquire(ctx, 1); err != nil {
		return setup{}, err
	}
	defer ss.turn.Release(1)
	for { // an edit may drop the answer as soon as it is there
		if known, ok := ss.recall(t, s); ok {
			return known, nil
		}
		if err := ss.prepare(ctx, t); err != nil {
			return setup{}, err
		}
		if err := ss.ask(ctx, t, ss.batch(t, s, companions)); err != nil {
			return setup{}, err
		}
	}
}

// prepare reads the lakefile if it has changed, and fails at once while it is known to be broken.
func (ss *setups) prepare(ctx context.Context, t *tree) error {
	if ss.invalid != nil {
		if err := ss.checkConfig(ctx, t); err != nil {
			return err
		}
	}
	if ss.libraries.Load().config == t.config {
		return nil
	}
	l, err := ss.lake.readLibraries(ctx, t.config)
	if err == nil {
		ss.leanCommands, ss.wantsCache = map[string]string{}, ss.lake.trusted && l.usesMathlib()
		ss.libraries.Store(l)
	}
	return err
}

// batch returns s and, if one query can answer for several files, a companion for each setup that is not yet known.
func (ss *setups) batch(t *tree, s *source, companions []*source) []*source {
	batch, l := []*source{s}, ss.libraries.Load()
	if !ss.canQuery(s) {
		return batch
	}
	keys := []setupKey{keyOf(t, s, l.of(s.path))}
	for _, other := range companions {
		key := keyOf(t, other, l.of(other.path))
		if len(batch) < maxBatch && !slices.Contains(keys, key) && !ss.known.Contains(key) && ss.canQuery(other) {
			batch, keys = append(batch, other), append(keys, key)
		}
	}
	return batch
}

// canQuery reports whether `lake query` may know the file, and would read in it the header that we mean.
func (ss *setups) canQuery(s *source) bool {
	return !ss.lake.lean.Older(querySince) && !s.hasBOM && !s.private && ss.libraries.Load().of(s.path).module != unknownModule
}

// forget makes Lake look at a file's imports again.
func (ss *setups) forget(t *tree, s *source) {
	ss.known.Remove(keyOf(t, s, ss.libraries.Load().of(s.path)))
}

// forgetTouched drops the setups that import a file which has been written since
// last: even an edit that was undone may have been built meanwhile.
func (ss *setups) forgetTouched(last, t *tree) {
	stale, current := map[*source]bool{}, map[crdt.Hash]bool{}
	touched := func(s *source) bool {
		old := last.sources[s.path]
		return stale[s] || old == nil || old.digest != s.digest || !old.modified.Equal(s.modified)
	}
	for _, s := range t.order {
		stale[s] = slices.ContainsFunc(t.importsOf(s), touched)
		current[t.contexts[s.path]] = !stale[s]
	}
	for _, key := range ss.known.Keys() {
		if !current[key.context] {
			ss.known.Remove(key)
		}
	}
}

// ask asks Lake for the setups of a batch. It halves one that fails, since Lake answers for all of it or none.
func (ss *setups) ask(ctx context.Context, t *tree, batch []*source) error {
	if len(batch) == 1 {
		return ss.askOne(ctx, t, batch[0])
	}
	call := invocation{args: []string{"query", "--json"}}
	for _, s := range batch {
		call.args = append(call.args, "./"+s.path+":setup")
	}
	answers, said, err := ss.buildImports(ctx, t, call, len(batch))
	if err != nil {
		return err
	}
	if !said.ok {
		if err := ss.ask(ctx, t, batch[:len(batch)/2]); err != nil {
			return err
		}
		return ss.ask(ctx, t, batch[len(batch)/2:])
	}
	for i, s := range batch {
		if !s.isOnDisk(ss.lake.root.Lake) {
			continue // Lake may have read another header there
		}
		if err := ss.remember(ctx, t, s, setup{Setup: answers[i], partial: s.header.IsModule}); err != nil {
			return err
		}
	}
	if !batch[0].isOnDisk(ss.lake.root.Lake) {
		return ss.askOne(ctx, t, batch[0])
	}
	return nil
}

// askOne asks Lake for one file's setup. It passes the header, so that no flaw in one file's text spoils the answer
// for the others. It is the judge's header: Lean loads from a setup only what a file may see, so one serves both.
func (ss *setups) askOne(ctx context.Context, t *tree, s *source) error {
	header, err := json.Marshal(s.privately().header)
	if err != nil {
		return err
	}
	answers, said, err := ss.buildImports(ctx, t, invocation{args: []string{"setup-file", "./" + s.path, "-"}, stdin: string(header) + "\n"}, 1)
	if err != nil {
		return err
	}
	if said.ok {
		return ss.remember(ctx, t, s, setup{Setup: answers[0]})
	}
	if err := ss.checkConfig(ctx, t); err != nil {
		return err
	}
	ss.known.Add(keyOf(t, s, ss.libraries.Load().of(s.path)), setup{asked: s.path, problem: unbuilt + firstError(said.log())})
	return nil
}

// privately returns s as if it were no module, and so saw all of its imports.
// That is how the judge sees them.
func (s *source) privately() *source {
	if !s.header.IsModule {
		return s
	}
	plain := *s
	plain.private, plain.header = true, worker.Header{}
	for _, imported := range s.header.Imports {
		plain.header.Imports = append(plain.header.Imports, worker.Import{Module: imported.Module, Exported: true})
	}
	return &plain
}

func (ss *setups) remember(ctx context.Context, t *tree, s *source, answer setup) error {
	l := ss.libraries.Load()
	m := l.of(s.path)
	if m.module != "" && m.module != answer.Name { // this Lake has rules that we do not know
		l = &libraries{config: l.config, root: l.root, hasLeanArgs: l.hasLeanArgs}
		m = l.of(s.path)
		ss.libraries.Store(l)
	}
	if l.hasLeanArgs {
		if err := ss.addLeanArgs(ctx, m.group, "./"+s.path, &answer.Setup); err != nil {
			return err
		}
	}
	answer.asked = s.path
	ss.known.Add(keyOf(t, s, m), answer)
	return nil
}

// load has Lake load the project, and build nothing.
func (ss *setups) load(ctx context.Context, t *tree) error {
	if err := ss.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer ss.turn.Release(1)
	return ss.checkConfig(ctx, t)
}

// checkConfig fails if Lake cannot load the project, which tells that from a file that does not build.
func (ss *setups) checkConfig(ctx context.Context, t *tree) error {
	if ss.checked == t.config && time.Since(ss.checkedAt) < retryAfter {
		return ss.invalid
	}
	said, err := ss.lake.run(ctx, ss.lake.root.Lake, "scripts")
	if err != nil {
		return err
	}
	ss.checked, ss.checkedAt, ss.invalid = t.config, time.Now(), nil
	if !said.ok {
		ss.invalid = fault.Usagef("Lake cannot load %s: %s; run `lake build` there to see more", ss.lake.root.Lake, firstError(said.log()))
	}
	return ss.invalid
}
