// Package model owns the lanes that ask a language model for proofs: how the
// user names one, what it is told, what it may spend, and what its failures mean.
package model

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/internal/model/ledger"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/route"
	"github.com/qedmesh/qedmesh/verify/sandbox"
)

// Host is what a machine lends its lanes.
type Host struct {
	Env        []string // the node's environment, of which a lane reads only what is its own
	Ledger     string   // the folder that holds the day's spending
	Scratch    string   // the folder under which programs run
	Supervisor *sandbox.Supervisor
	Count      func(tokens int) // is told what each call reported
}

// variable returns the last value that the environment gives a name.
func (h Host) variable(name string) string {
	for _, entry := range slices.Backward(h.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Lane is one model, ready to be asked. Its methods may run at the same time.
type Lane struct {
	spec    Spec
	engine  engine
	secrets secrets
	account *ledger.Account
	count   func(tokens int)
}

// Open readies a lane. It calls nothing, so a model that is down is no error here.
func Open(spec Spec, host Host) (lane *Lane, err error) {
	lane = &Lane{spec: spec, count: host.Count, account: ledger.NewAccount(host.Ledger, spec.account(), spec.Daily)}
	if spec.URL != nil {
		lane.engine, lane.secrets, err = newServer(spec, host)
	} else {
		lane.engine, lane.secrets = newProgram(spec, host)
	}
	return lane, err
}

// runsCommands reports whether the model is behind a program. Its tools are
// switched off, but only its own flags say so, and so no peer's text reaches it.
func (l *Lane) runsCommands() bool { return l.spec.URL == nil }

// Routing describes the lane to the node.
func (l *Lane) Routing() node.Lane {
	lane := node.ModelLane(l.spec.Name(), l.spec.Tier, time.Duration(l.spec.Rounds+1)*l.spec.Timeout, l.spec.Parallel)
	lane.OwnGoalsOnly = l.runsCommands()
	return lane
}

// Allowance says how much of today's caps is spent.
func (l *Lane) Allowance() (string, error) {
	spent, err := l.account.Spent()
	return spent.Of(l.spec.Daily), err
}

// Check looks at the lane without spending anything, and says what it found.
func (l *Lane) Check(ctx context.Context) (string, error) {
	const timeout = 20 * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	found, err := l.engine.check(ctx)
	if err != nil {
		return "", errors.New(l.secrets.line(err.Error()))
	}
	return l.secrets.line(found), nil
}

// Hole is what a model needs of a prover.Prover.
type Hole interface {
	Brief(ctx context.Context) (project.Brief, error)
	Offer(ctx context.Context, source []byte, repair time.Duration) (node.Result, error)
}

// Task is one attempt at a goal.
type Task struct {
	Hole    Hole
	Lessons []node.Lesson
	// Sketchers are the engines whose sketches lead to the goal. A peer's is empty.
	Sketchers []string
	MaySplit  bool
	Repair    time.Duration // the tactic lane's CPU time for the holes in one answer
}

// Attempt asks for a proof, shows the model what Lean says of it for a few
// rounds, and at last asks for a sketch. An error is never the goal's fault: it
// is a *route.Error, route.ErrUnsuited, or the hole's own.
func (l *Lane) Attempt(ctx context.Context, task Task) (node.Result, error) {
	if l.runsCommands() && slices.ContainsFunc(task.Sketchers, MayQuotePeers) {
		return node.Result{}, fmt.Errorf("%w: it may hold text that a peer wrote", route.ErrUnsuited)
	}
	brief, err := task.Hole.Brief(ctx)
	if err != nil {
		return node.Result{}, err
	}
	task.MaySplit = task.MaySplit && brief.MaySplit
	c := conversation{
		lane: l, task: task, offered: map[string]node.Result{},
		question: question{Brief: brief, Lessons: l.readable(task.Lessons), Room: fullRoom},
		reply:    l.spec.Reply,
	}
	turns := l.spec.Rounds
	if task.MaySplit {
		turns++
	}
	for turn := 0; turn < turns && c.best.Kind != node.ResultProof; turn++ {
		c.question.WantsSketch = turn == l.spec.Rounds
		err := c.turn(ctx)
		if c.best.Kind == node.ResultSketch && (faultOf(err) == route.Quota || errors.Is(err, route.ErrUnsuited)) {
			break // the sketch is paid for, and a quota shows again at the next call
		} else if err != nil {
			return node.Result{}, err
		}
	}
	c.best.Lesson = l.secrets.line(c.best.Lesson)
	return c.best, nil
}

// MayQuotePeers reports whether what a lane or an engine of ours wrote may hold a
// peer's text. A server's may, for it reads their lessons.
func MayQuotePeers(engine string) bool {
	provider, _, _ := strings.Cut(strings.ReplaceAll(engine, "@", "/"), "/")
	return engine != node.Tactics && providers[provider].dialect == nil
}

// readable returns the lessons that the model may see.
func (l *Lane) readable(lessons []node.Lesson) (texts []string) {
	for _, lesson := range lessons {
		trusted := lesson.Ours && !MayQuotePeers(lesson.Lane)
		if (trusted || !l.runsCommands()) && lesson.Text != "" && !slices.Contains(texts, lesson.Text) {
			texts = append(texts, lesson.Text)
		}
	}
	return texts[:min(len(texts), maxLessons)]
}
