package daemon

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/statefile"
	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/step"
)

// tickets pairs agents' requests with the node's replies.
type tickets struct {
	mu      sync.Mutex
	last    node.Ticket
	waiting map[node.Ticket]chan node.Reply
}

func (t *tickets) issue() (node.Ticket, <-chan node.Reply) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.waiting == nil {
		t.waiting = map[node.Ticket]chan node.Reply{}
	}
	t.last++
	t.waiting[t.last] = make(chan node.Reply, 1)
	return t.last, t.waiting[t.last]
}

func (t *tickets) answer(reply node.Reply) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.waiting[reply.Ticket] <- reply
	delete(t.waiting, reply.Ticket)
}

// serveAgents adds the agents' routes. Their holds are kept in a file, so that they last from one command to the next if no node runs.
func (d *Daemon) serveAgents(config *node.Config) error {
	TakeRoute.Serve(d.routes, d.take)
	OfferRoute.Serve(d.routes, d.offer)
	DropRoute.Serve(d.routes, d.drop)
	RenewRoute.Serve(d.routes, d.renew)
	path := filepath.Join(d.data.Path, "taken.json")
	d.onEffects(func(effects node.Effects) {
		if holds := effects.Agents.Save; holds != nil {
			if err := statefile.Save(path, *holds); err != nil { // a claim is only advice
				d.warn(fmt.Sprintf("the agents' claims will not outlast this process: %v", err))
			}
		}
		for _, reply := range effects.Agents.Replies {
			d.tickets.answer(reply)
		}
	})
	return statefile.LoadCache(path, &config.Holds)
}

// request hands the node an agent's request, and waits for the reply. If ctx ends first, unwanted gets the reply when it comes.
func (d *Daemon) request(ctx context.Context, event func(node.Ticket) input, unwanted func(node.Reply)) (node.Reply, error) {
	ticket, replies := d.tickets.issue()
	d.enqueue(event(ticket))
	await := func(cancelled <-chan struct{}) (node.Reply, error) {
		select {
		case reply := <-replies:
			return reply, nil
		case <-d.loop.stopped:
			return node.Reply{}, errStopped
		case <-cancelled:
			return node.Reply{}, ctx.Err()
		}
	}
	reply, err := await(ctx.Done())
	if err != nil && unwanted != nil {
		go func() {
			if late, err := await(nil); err == nil {
				unwanted(late)
			}
		}()
	}
	return reply, err
}

// caller returns an agent as the node knows it. Its name goes into records, so it is made one short, plain line.
func (a Agent) caller() (node.Caller, error) {
	if len(a.Token) > MaxAgentName {
		return node.Caller{}, fault.Usagef("a token has at most %d bytes", MaxAgentName)
	}
	name := strings.Join(strings.Fields(usertext.Plain(a.Name)), " ")
	return node.Caller{Name: step.ClipTo(name, MaxAgentName), Token: a.Token}, nil
}

// atWork renews any agent's claim on a goal, and keeps it from lapsing until done is called.
func (d *Daemon) atWork(task crdt.Task) (done func()) {
	d.post(node.Call{Task: task, Begun: true})
	return func() { d.post(node.Call{Task: task}) }
}

func (d *Daemon) handover(ctx context.Context, task crdt.Task) (*node.Handover, error) {
	return ask(ctx, d, func(n *node.Node) *node.Handover { return n.Handover(task) })
}

// nodesGoal returns the node's own goal that a GOAL names, as its file now states it.
func (d *Daemon) nodesGoal(ctx context.Context, target Target) (*node.Handover, error) {
	task, err := d.resolve(ctx, target)
	if err != nil {
		return nil, err
	}
	stale, err := ask(ctx, d, func(n *node.Node) node.Story {
		story, _ := n.Story(task)
		return story
	})
	if err == nil && (stale.ID == "" || d.mayHaveChanged(stale)) {
		err = d.refresh(ctx)
	}
	if err != nil {
		return nil, err
	}
	goal, err := d.handover(ctx, task)
	if err == nil && goal == nil {
		err = fault.Refusedf("%s is not among the node's open goals, which may be upstream's; `qedmesh prove` and `qedmesh try` work on your own files", task)
	}
	return goal, err
}

func (d *Daemon) drop(ctx context.Context, request DropRequest) (Dropping, error) {
	caller, err := request.caller()
	if err != nil {
		return Dropping{}, err
	}
	note := strings.TrimSpace(strings.ToValidUTF8(request.Note, "\ufffd"))
	if len(note) > crdt.MaxNoteBytes {
		return Dropping{}, fault.Usagef("the note has %d bytes, and the limit is %d; the goal was not dropped", len(note), crdt.MaxNoteBytes)
	}
	goal, err := d.nodesGoal(ctx, request.Target)
	if err != nil {
		return Dropping{}, err
	}
	reply, err := d.request(ctx, func(ticket node.Ticket) input {
		return input{event: node.Drop{Ticket: ticket, Caller: caller, Task: goal.Task, Note: note}}
	}, nil)
	if reply.Refusal != "" {
		err = fault.Refusedf("%s", reply.Refusal)
	}
	return Dropping{Goal: goal.Task, Held: reply.Hold.Task != ""}, err
}

func (d *Daemon) renew(ctx context.Context, request RenewRequest) ([]crdt.Task, error) {
	if request.Release {
		d.post(node.Release{Token: request.Token})
	} else {
		d.post(node.Renew{Token: request.Token})
	}
	return ask(ctx, d, func(n *node.Node) []crdt.Task { return n.HeldBy(request.Token) })
}
