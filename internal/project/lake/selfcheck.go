package lake

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/statefile"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// selfCheckLimits are ample for a tiny theorem, even if Lean has to interpret its tactic.
var selfCheckLimits = cpuLimits(15 * time.Second)

// selfChecks remembers the result of each self-check, for each import header.
type selfChecks struct {
	dir string // where they are saved; empty for nowhere

	mu       sync.Mutex
	byHeader map[crdt.Hash]*checkedImports
}

// checkedImports is what is known of one header.
type checkedImports struct {
	// Version covers all that the header imports, and the workers.
	Version crdt.Hash `json:"version"`
	// Failures holds, by the digest of a self-check, why it failed. It is empty for one that passed.
	Failures map[string]string `json:"failures"`

	undecided map[string]string // likewise, for those that hit a limit, which the next run tries again
}

// selfCheckResult is how one self-check ended.
type selfCheckResult struct {
	failure   string // empty if it passed
	undecided bool
}

// selfCheckKey names one self-check in one version of a header's imports.
type selfCheckKey struct {
	header, version crdt.Hash
	check           string
}

func (f *File) selfCheckKey(check project.SelfCheck) selfCheckKey {
	return selfCheckKey{
		header:  f.source.headerDigest,
		version: combine(f.workspace.reader, f.tree.contexts[f.source.path]),
		check:   crdt.Sum([]byte(check.Statement + check.Proof)).String(),
	}
}

func (c *selfChecks) path(key selfCheckKey) string {
	return filepath.Join(c.dir, key.header.String()+".json")
}

// load returns what is known of the key's imports. The caller holds the lock.
func (c *selfChecks) load(key selfCheckKey) *checkedImports {
	if known := c.byHeader[key.header]; known != nil && known.Version == key.version {
		return known
	}
	var saved checkedImports
	if c.dir != "" {
		_ = statefile.Load(c.path(key), &saved) // a cache that cannot be read is an empty one
	}
	known := &checkedImports{Version: key.version, Failures: map[string]string{}, undecided: map[string]string{}}
	if saved.Version == key.version {
		maps.Copy(known.Failures, saved.Failures)
	}
	if c.byHeader == nil {
		c.byHeader = map[crdt.Hash]*checkedImports{}
	}
	c.byHeader[key.header] = known
	return known
}

func (c *selfChecks) recall(key selfCheckKey) (failure string, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.load(key)
	failure, ok = known.Failures[key.check]
	if !ok {
		failure, ok = known.undecided[key.check]
	}
	return failure, ok
}

func (c *selfChecks) remember(key selfCheckKey, result selfCheckResult) {
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.load(key)
	if result.undecided {
		known.undecided[key.check] = result.failure
		return
	}
	known.Failures[key.check] = result.failure
	if c.dir != "" && os.MkdirAll(c.dir, 0o700) == nil {
		_ = statefile.Save(c.path(key), *known) // a result that is lost is only worked out again
	}
}

// SelfCheck implements project.Session.
func (s *session) SelfCheck(ctx context.Context, check project.SelfCheck) (bool, error) {
	f := s.in.file
	key := f.selfCheckKey(check)
	if failure, ok := f.workspace.selfChecks.recall(key); ok {
		return failure == "", nil
	}
	s.release() // there may be no other worker
	result, err := f.selfCheck(ctx, check)
	if err != nil {
		return false, err
	}
	f.workspace.selfChecks.remember(key, result)
	return result.failure == "", nil
}

// selfCheck treats a tiny theorem as it would any goal and its proof, in a file that has only this one's header.
func (f *File) selfCheck(ctx context.Context, check project.SelfCheck) (selfCheckResult, error) {
	o, problem, err := f.statingOnly(ctx, check.Statement)
	if o == nil {
		return selfCheckResult{failure: problem, undecided: worker.CutShort(err)}, unlessCutShort(err)
	}
	w, err := o.file.open(ctx, worker.Elaborator)
	if err != nil {
		return selfCheckResult{failure: err.Error(), undecided: true}, unlessCutShort(err)
	}
	defer w.Release()
	o.limits = selfCheckLimits
	placed, err := o.polish(ctx, w, []byte(check.Proof))
	switch {
	case placed.verdict.Outcome != verify.Accept:
		return selfCheckResult{cmp.Or(placed.verdict.Reason, "it has no verdict"), placed.verdict.Outcome != verify.Reject}, err
	case len(placed.warnings()) > 0:
		return selfCheckResult{failure: "it raises a warning: " + project.OneLine(placed.warnings()[0].Message)}, err
	}
	return selfCheckResult{}, err
}

func unlessCutShort(err error) error {
	if worker.CutShort(err) {
		return nil
	}
	return err
}

// statingOnly returns the hole of a statement below the file's header, or else why there is none.
func (f *File) statingOnly(ctx context.Context, statement string) (o *Hole, problem string, err error) {
	text := worker.HeaderOf(f.text) + "\n\nexample " + statement + " := by\n  sorry\n"
	tiny := f.view()
	tiny.blanked, tiny.draft = "", nil
	tiny.raw, tiny.text, tiny.version = []byte(text), text, combine(f.version, crdt.Sum([]byte(text)))
	tiny.sketches, tiny.holes = nil, map[crdt.Task][]holeInfo{}
	setup, err := f.workspace.setups.of(ctx, f.tree, f.source, nil)
	if err != nil {
		return nil, "", err
	}
	found := reading{Module: setup.Name}
	if err := tiny.findHoles(ctx, setup.Setup, nil, &found); err != nil {
		return nil, err.Error(), err
	}
	tiny.list(found)
	if tiny.Problem != "" || len(tiny.all) != 1 {
		_, message, _ := strings.Cut(tiny.Problem, ": ") // without its position
		return nil, "its theorem cannot be stated: " + message, nil
	}
	return tiny.at(tiny.all[0]), "", nil
}
