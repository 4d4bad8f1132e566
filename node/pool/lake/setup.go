package lake

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/fault"
	"github.com/qedmesh/qedmesh/verify/worker"
)

const (
	// A setup names every import's files, which with Mathlib takes megabytes.
	maxBatch   = 32
	setupsKept = 4 * maxBatch
	// retryAfter is how long a failure stands when no file has changed. Its cause
	// may lie elsewhere, as with a full disk or a lost network.
	retryAfter = time.Minute
	// Before this Lean, the setup facet names only direct imports; setup-file has always named them all.
	wholeSetupsSince = "4.33"
)

// setup is what Lake says of a file once its imports are built, or why they are not.
type setup struct {
	worker.Setup
	problem string
}

type setupKey struct {
	path    string
	imports crdt.Hash
	private bool // with all that a module's imports hide from it
}

// setups asks Lake about many files at once, and remembers the answers.
type setups struct {
	lake  *runner
	known *lru.Cache[setupKey, setup]
	turn  *semaphore.Weighted // held while Lake is asked, and guards what follows

	checked   crdt.Hash // the configuration that Lake last loaded
	checkedAt time.Time
	invalid   error // and why it failed to

	artifactsOf *tree
	artifacts   map[*source]*artifact // nil for a file that has none
}

func newSetups(lake *runner) *setups {
	known, _ := lru.New[setupKey, setup](setupsKept) // fails only on a size of zero
	return &setups{lake: lake, known: known, turn: semaphore.NewWeighted(1)}
}

func keyOf(t *tree, s *source) setupKey {
	return setupKey{path: s.path, imports: combine(t.contexts[s.path], s.headerDigest), private: s.private}
}

// of returns a file's setup. If Lake has to be asked, it is asked about the
// companions too.
func (ss *setups) of(ctx context.Context, t *tree, s *source, companions []*source) (setup, error) {
	if known, ok := ss.known.Get(keyOf(t, s)); ok {
		return known, nil
	}
	if err := ss.turn.Acquire(ctx, 1); err != nil {
		return setup{}, err
	}
	defer ss.turn.Release(1)
	if known, ok := ss.known.Get(keyOf(t, s)); ok {
		return known, nil
	}
	if ss.invalid != nil {
		if err := ss.checkConfig(ctx, t); err != nil {
			return setup{}, err
		}
	}
	if ss.lake.hasLeanArgs() {
		companions = nil // each would take a question of its own
	}
	batch := []*source{s}
	for _, companion := range companions {
		if len(batch) < maxBatch && companion != s && !ss.known.Contains(keyOf(t, companion)) {
			batch = append(batch, companion)
		}
	}
	for { // an edit may purge the answer as soon as it is there
		if err := ss.ask(ctx, t, batch); err != nil {
			return setup{}, err
		}
		if known, ok := ss.known.Get(keyOf(t, s)); ok {
			return known, nil
		}
	}
}

// forget makes Lake look at a file's imports again.
func (ss *setups) forget(t *tree, s *source) { ss.known.Remove(keyOf(t, s)) }

// ask halves a batch that fails, since Lake answers for all of it or none.
func (ss *setups) ask(ctx context.Context, t *tree, batch []*source) error {
	if len(batch) == 1 {
		return ss.askOne(ctx, t, batch[0])
	}
	if ss.lake.lean.Version >= wholeSetupsSince && !slices.ContainsFunc(batch, (*source).needsHeader) {
		args := []string{"query", "--json"}
		for _, s := range batch {
			args = append(args, "./"+s.path+":setup")
		}
		said, err := ss.lake.run(ctx, ss.lake.root.Lake, args...)
		if err != nil {
			return err
		}
		if said.ok {
			return ss.remember(ctx, t, batch, said.stdout)
		}
	}
	if err := ss.ask(ctx, t, batch[:len(batch)/2]); err != nil {
		return err
	}
	return ss.ask(ctx, t, batch[len(batch)/2:])
}

// needsHeader reports whether Lake would read another header in the file than
// the one we mean. Only setup-file can be told which.
func (s *source) needsHeader() bool { return s.marked || s.private }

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

// askOne also knows files that belong to no library.
func (ss *setups) askOne(ctx context.Context, t *tree, s *source) error {
	args := []string{"setup-file", "./" + s.path}
	if s.needsHeader() {
		header, err := json.Marshal(s.header)
		if err != nil {
			return err
		}
		args = append(args, string(header))
	}
	said, err := ss.lake.run(ctx, ss.lake.root.Lake, args...)
	if err != nil {
		return err
	}
	if said.ok {
		return ss.remember(ctx, t, []*source{s}, said.stdout)
	}
	if err := ss.checkConfig(ctx, t); err != nil {
		return err
	}
	ss.known.Add(keyOf(t, s), setup{problem: "its imports do not build: " + firstError(said.log())})
	return nil
}

// lastLines takes Lake's answers from the end of its output, since a lakefile.lean may print too.
func lastLines(output string, count int) ([]string, error) {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	if len(lines) < count {
		return nil, fmt.Errorf("lake answered for %d of %d files", len(lines), count)
	}
	return lines[len(lines)-count:], nil
}

func (ss *setups) remember(ctx context.Context, t *tree, batch []*source, output string) error {
	lines, err := lastLines(output, len(batch))
	if err != nil {
		return err
	}
	for i, line := range lines {
		var answer setup
		if err := json.Unmarshal([]byte(line), &answer.Setup); err != nil {
			return fmt.Errorf("read lake's setup of %s: %w", batch[i].path, err)
		}
		if answer.Name == "_unknown" {
			answer.Name = moduleName(batch[i].path)
		}
		if !batch[i].private { // the judge takes no options
			if err := ss.lake.addLeanArgs(ctx, "./"+batch[i].path, &answer.Setup); err != nil {
				return err
			}
		}
		ss.known.Add(keyOf(t, batch[i]), answer)
	}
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

// checkConfig tells a project that does not load from a file that does not build.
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
