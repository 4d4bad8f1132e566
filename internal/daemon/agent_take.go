package daemon

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/model"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
)

const (
	// definitionBytes bounds the definitions from a goal's own file.
	definitionBytes = 8 << 10
	// maxTold is how many attempts, and how many notes, an agent is told of.
	maxTold = 8
)

func (d *Daemon) take(ctx context.Context, request TakeRequest) (Taking, error) {
	caller, err := request.caller()
	length := cmp.Or(request.Hold, DefaultHold)
	if length < MinHold || length > MaxHold {
		err = fault.Usagef("a claim may last from %v to %v, and not %v", MinHold, MaxHold, length)
	}
	if err != nil {
		return Taking{}, err
	}
	task, err := d.prepareTake(ctx, request.Target)
	if err != nil {
		return Taking{}, err
	}
	reply, err := d.claim(ctx, node.Take{Caller: caller, Task: task, Length: length, PeerText: request.PeerNotes})
	if reply.Refusal != "" || err != nil {
		return Taking{Goal: task, Reason: reply.Refusal, Busy: reply.Busy}, err
	}
	taking, err := d.describeTaking(ctx, request, reply.Hold)
	if err != nil || ctx.Err() != nil {
		d.giveBack(reply)
		return Taking{}, cmp.Or(err, ctx.Err())
	}
	return taking, nil
}

// prepareTake brings the node's goals up to date, and returns the one that the target names, if any.
func (d *Daemon) prepareTake(ctx context.Context, target Target) (crdt.Task, error) {
	if target.Goal == "" {
		api.Progress(ctx, "reading the project")
		return "", d.caps.unlessPaused(ctx, d.rescan)
	}
	goal, err := d.nodesGoal(ctx, target)
	if err != nil {
		return "", err
	}
	if goal.Strict && !d.isRunning() {
		return "", fault.Refusedf("%s is strict, and only a running node can keep its lease; start one with `qedmesh run`", goal.Task)
	}
	return goal.Task, nil
}

// isRunning reports whether the node outlives the command that asks it.
func (d *Daemon) isRunning() bool { return d.control.d != nil }

// claim asks the node for a goal. A caller that stops waiting is left with no claim.
func (d *Daemon) claim(ctx context.Context, take node.Take) (node.Reply, error) {
	take.Token, take.NoLease = cmp.Or(take.Token, strings.ToLower(rand.Text())), !d.isRunning()
	return d.request(ctx, func(ticket node.Ticket) input {
		take.Ticket = ticket
		return input{event: take}
	}, d.giveBack)
}

// giveBack undoes a claim that its agent will never hear of.
func (d *Daemon) giveBack(reply node.Reply) {
	if reply.Refusal == "" && !reply.Renewed {
		d.post(node.Release{Token: reply.Hold.Token, Task: reply.Hold.Task})
	}
}

// describeTaking gathers what an agent needs to work on the goal that it has been given.
func (d *Daemon) describeTaking(ctx context.Context, request TakeRequest, hold node.Hold) (Taking, error) {
	defer d.atWork(hold.Task)()
	goal, err := d.handover(ctx, hold.Task)
	if err != nil {
		return Taking{}, err
	}
	if goal == nil {
		return Taking{Goal: hold.Task, Reason: string(hold.Task) + " is no longer open"}, nil
	}
	var brief project.Brief
	var broken string
	err = d.serveCaller(ctx, request.Caller, func(ctx context.Context) error {
		hole, err := d.hole(ctx, node.Job{Goal: goal.Subject, Ancestry: goal.Ancestry})
		if err != nil {
			return err
		}
		if proof := hole.Broken(); proof != nil {
			original := proof.Original()
			broken = original.Text[original.Proof.Start:original.Proof.Stop]
		}
		brief, err = hole.Brief(ctx)
		return err
	})
	if err != nil {
		return Taking{}, fmt.Errorf("open %s: %w", goal.Task, err)
	}
	taking := Taking{
		Taken: true, Goal: goal.Task, File: goal.File, Line: goal.Line, Statement: goal.Statement, Parent: goal.Parent, ByPeer: goal.ByPeer, Reserved: goal.Reserved != "",
		Token: hold.Token, Until: time.Now().Add(hold.Length).Truncate(time.Second), Unannounced: !d.isRunning() && d.mesh.kind != node.Alone,
		Command: brief.Command(), Broken: broken, State: brief.State, Definitions: brief.NearDefinitions(definitionBytes),
		Informal: brief.Informal, Lemmas: brief.Lemmas, Axioms: brief.Axioms,
	}
	if brief.Definitions != "" {
		taking.Definitions = slices.Insert(taking.Definitions, 0, brief.Definitions)
	}
	taking.Failure, _ = d.failures.Load(goal.Subject)
	taking.Tried, taking.Notes, taking.Withheld = tellOf(goal.Attempts, request.PeerNotes)
	return taking, nil
}

// tellOf sorts earlier attempts into lanes' failures and agents' notes. An agent can run commands, so unless the user
// has asked, it gets no word that a peer wrote, nor the lesson of a model of ours that may have read some.
func tellOf(attempts []node.EarlierAttempt, peerNotes bool) (tried []Attempt, notes []Note, withheld int) {
	for _, peer := range []bool{true, false} { // ours go last, so that no flood pushes them out
		for _, earlier := range attempts {
			if earlier.Ours == peer {
				continue
			}
			agent, isNote := node.AgentOf(earlier.Lane)
			readable := peerNotes || !peer && (isNote || !model.MayQuotePeers(earlier.Lane))
			attempt := Attempt{earlier.Lane, earlier.Budget, earlier.Lesson, peer}
			if !readable {
				attempt.Lesson = ""
				if peer && attempt.Lane != node.Tactics {
					attempt.Lane = "a model"
				}
				if earlier.Lesson != "" && earlier.Lane != node.Tactics {
					withheld++
				}
			}
			if isNote && attempt.Lesson != "" {
				notes = append(notes, Note{agent, attempt.Lesson, peer})
			} else if !isNote && !slices.Contains(tried, attempt) {
				tried = append(tried, attempt)
			}
		}
	}
	return tried[max(0, len(tried)-maxTold):], notes[max(0, len(notes)-maxTold):], withheld
}
