package node_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/anchor"
)

const quietFor = 10 * time.Minute

func takeBy(agent string, task crdt.Task) node.Take {
	return node.Take{Caller: node.Caller{Name: agent, Token: agent}, Task: task, Length: quietFor}
}

func offerBy(agent string, g node.Goal) node.Offered {
	found := node.Attempted{Outcome: node.Found, Result: node.Result{Kind: node.ResultProof}, SourceHash: crdt.Sum([]byte(agent))}
	return node.Offered{Caller: node.Caller{Name: agent}, Subject: g.Subject, Attempted: found}
}

// replyTo steps the node, and returns the one reply of that step.
func (r *rig) replyTo(events ...node.Event) node.Reply {
	r.t.Helper()
	replies := r.step(events...).Agents.Replies
	require.Len(r.t, replies, 1)
	return replies[0]
}

func noLanes(config *node.Config) { config.Workers = 0 }

func TestAnAgentKeepsOthersOffUntilItGoesQuiet(t *testing.T) {
	r, g := newRig(t), hole("g")
	r.read([]node.Goal{g})
	require.Empty(t, r.replyTo(takeBy("ada", g.Task)).Refusal)
	require.Empty(t, r.attempting(), "the tactic lane gives way")
	r.finish(node.Outage)
	require.Equal(t, crdt.HeldByAgent, r.lastClaim().Rank(g.Task))
	require.Equal(t, "g is taken by ada on this node", r.replyTo(takeBy("bob", g.Task)).Refusal)
	require.Equal(t, 1, r.replyTo(takeBy("bob", "")).Busy)
	require.True(t, r.replyTo(takeBy("ada", g.Task)).Renewed)

	r.wait(quietFor - time.Second)
	r.step(node.Renew{Token: "ada"})
	r.wait(quietFor - time.Second)
	r.step(node.Call{Task: g.Task, Begun: true})
	r.wait(3 * quietFor)
	r.step(node.Call{Task: g.Task})
	r.wait(quietFor - time.Second)
	require.Equal(t, node.Claimed, r.state(g))
	require.Empty(t, r.attempting())
	require.Greater(t, r.published[len(r.published)-1].Expires, r.now, "peers hear of it all along")

	r.wait(time.Second)
	require.Equal(t, []crdt.Task{g.Task}, r.attempting())
	require.Equal(t, crdt.ForLane, r.lastClaim().Rank(g.Task))
}

func TestAHoldOutlastsARestartAndAnEditOfTheStatement(t *testing.T) {
	r, g := newRig(t), hole("g")
	r.read([]node.Goal{g}, takeBy("ada", g.Task))
	r.config.Holds = *r.last.Agents.Save
	r.restart()
	edited := g
	edited.Binding = crdt.Sum([]byte("edited"))
	for _, goal := range []node.Goal{g, edited} {
		r.read([]node.Goal{goal})
		require.Empty(t, r.attempting())
	}
	require.Contains(t, r.replyTo(offerBy("ada", g)).Refusal, "changed")

	r.now = r.now.Add(quietFor)
	r.restart()
	r.read([]node.Goal{g}, node.Call{Task: g.Task, Begun: true})
	require.NotEmpty(t, r.attempting(), "it lapsed while no node ran")
}

func TestAPeersAgentKeepsOurLanesOffForLongerThanItsLanesCould(t *testing.T) {
	for mesh, wanted := range map[node.MeshKind]bool{node.Private: false, node.OpenMesh: true} {
		r, g := newRig(t, func(config *node.Config) { config.Mesh = mesh }), hole("g")
		r.read([]node.Goal{g})
		for range 3 * patientLane.ClaimLimit / quietFor {
			r.step(heard(signerNamed("peer").Sign(r.now, r.now.Add(crdt.MaxClaimLife), crdt.Claim{Epoch: crdt.Epoch(r.now), Tasks: []crdt.Task{g.Task}, Held: 1})))
			if len(r.cancelled) == 1 && len(r.jobs) > 0 && r.jobs[0].ID == r.cancelled[0] {
				r.finish(node.Outage)
			}
			r.wait(quietFor)
		}
		require.Equal(t, wanted, len(r.jobs) > 0, "only a stranger's word runs out")
	}
}

func TestTakePrefersWhatTacticsLeftAndThenWhatNobodyGaveUp(t *testing.T) {
	r := newRig(t, noLanes)
	fresh, failed, reserved, blocked, claimed := hole("a"), hole("b"), hole("c"), hole("d"), hole("e")
	reserved.Reserved, blocked.Blocker = "it is Ann's", fresh.Task
	r.read([]node.Goal{fresh, failed, reserved, blocked, claimed}, heard(r.failureBy("peer", failed), r.claimBy("peer", claimed)))
	require.Equal(t, failed.Task, r.replyTo(takeBy("ada", "")).Hold.Task)
	require.NotEmpty(t, r.replyTo(node.Drop{Caller: node.Caller{Name: "bob"}, Task: failed.Task}).Refusal)
	note := strings.Repeat("é", crdt.MaxLessonBytes)
	r.replyTo(node.Drop{Task: failed.Task, Note: note})
	require.Contains(t, r.Handover(failed.Task).Attempts, node.EarlierAttempt{Lane: "agent/ada", Lesson: note, Ours: true})
	_, err := crdt.Open(r.published[len(r.published)-2].Bytes())
	require.NoError(t, err)

	require.Equal(t, fresh.Task, r.replyTo(takeBy("bob", "")).Hold.Task)
	require.Equal(t, 2, r.replyTo(takeBy("ada", "")).Busy, "she is not given what she dropped")
	require.Equal(t, failed.Task, r.replyTo(takeBy("bob", "")).Hold.Task)
	require.Empty(t, r.replyTo(takeBy("bob", reserved.Task)).Refusal)
	require.Contains(t, r.replyTo(takeBy("bob", blocked.Task)).Refusal, "rests on the hole a")

	r.replyTo(offerBy("cy", fresh))
	require.Equal(t, []crdt.Task{failed.Task, reserved.Task}, r.HeldBy("bob"), "another's proof ends a hold")
	require.Equal(t, []string{"cy", "agent/cy"}, []string{r.Proofs()[0].Agent, r.Proofs()[0].Lane})
}

func TestAnAgentNeedsALeaseOnAStrictGoal(t *testing.T) {
	leased := func(t *testing.T) *rig {
		r := anchored(t, noLanes)
		r.read([]node.Goal{strictGoal}, takeBy("ada", ""))
		r.reply(r.asked(anchor.Acquire), minuteLease)
		require.Empty(t, r.last.Agents.Replies, "not before the acknowledgement")
		r.reply(r.asked(anchor.Renew), minuteLease)
		require.Equal(t, strictGoal.Task, r.last.Agents.Replies[0].Hold.Task)
		return r
	}
	t.Run("in time", func(t *testing.T) {
		r := leased(t)
		r.wait(20 * time.Second)
		require.NotEmpty(t, r.asked(anchor.Renew).Note, "the anchor hears of progress")
		require.False(t, r.replyTo(offerBy("ada", strictGoal)).Late)
		submitted := r.asked(anchor.Submit)
		require.EqualValues(t, 7, submitted.Epoch)
		r.step(r.receiptBy("anchor", *submitted.Candidate))
		require.Equal(t, node.Proved, r.state(strictGoal))
	})
	t.Run("dropped", func(t *testing.T) {
		r := leased(t)
		r.replyTo(node.Drop{Task: strictGoal.Task})
		require.False(t, r.asked(anchor.Release).Unused)
	})
	t.Run("refused", func(t *testing.T) {
		for _, refusal := range []anchor.Refusal{anchor.Held, anchor.Unavailable} {
			r := anchored(t, noLanes)
			r.read([]node.Goal{strictGoal}, takeBy("ada", strictGoal.Task))
			r.reply(r.asked(anchor.Acquire), anchor.Answer{Refusal: refusal, Reason: "a peer's words"})
			require.Equal(t, "strict is strict, and this node has no lease on it; `qedmesh goals` says why", r.last.Agents.Replies[0].Refusal)
		}
	})
	for name, fence := range map[string]func(*rig){
		"revoked": func(r *rig) {
			r.wait(20 * time.Second)
			r.reply(r.asked(anchor.Renew), anchor.Answer{Refusal: anchor.Fenced})
		},
		"cut off": func(r *rig) { r.wait(time.Minute) },
		"restarted": func(r *rig) {
			r.config.Holds = *r.last.Agents.Save
			r.restart()
			r.read([]node.Goal{strictGoal})
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := leased(t)
			fence(r)
			require.Empty(t, r.HeldBy("ada"))
			require.True(t, r.replyTo(offerBy("ada", strictGoal)).Late)
			require.False(t, slices.ContainsFunc(r.last.Leases.Calls, func(call anchor.Request) bool { return call.Op == anchor.Submit }))
			story, _ := r.Story(strictGoal.Task)
			require.True(t, story.Proofs[0].Late)
			require.Equal(t, "ada", story.Proofs[0].Agent)
			require.Empty(t, r.Proofs())
		})
	}
}

func TestAPeerThatAnswersNoPingDelaysATakeOnlyBriefly(t *testing.T) {
	r, g := newRig(t, noLanes), hole("g")
	r.read([]node.Goal{g}, node.PeerUp{Peer: signerNamed("older").Key()}, takeBy("ada", g.Task))
	require.Empty(t, r.HeldBy("ada"))
	r.wait(2 * time.Second)
	require.Equal(t, []crdt.Task{g.Task}, r.HeldBy("ada"))
}

// Messages between two nodes keep their order, as on a stream. Gossip comes in any order, or never.
func TestNodesNeverHandOutOneGoalTwice(t *testing.T) {
	const nodes, agentsEach = 3, 2
	pool := []node.Goal{hole("a"), hole("b"), hole("c"), hole("d")}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		var rigs [nodes]*rig
		var streams [nodes][nodes][]node.Event
		var gossip [nodes][]node.Event
		given, refused := map[crdt.Task]int{}, 0
		step := func(from int, events ...node.Event) {
			effects := rigs[from].step(events...)
			for to, peer := range rigs {
				for _, letter := range effects.Send {
					if letter.To == peer.config.Signer.Key() {
						streams[from][to] = append(streams[from][to], node.Received{From: rigs[from].config.Signer.Key(), Message: letter.Message})
					}
				}
				if to != from && len(effects.Publish) > 0 && random.IntN(4) > 0 {
					gossip[to] = slices.Insert(gossip[to], random.IntN(len(gossip[to])+1), heard(effects.Publish...))
				}
			}
			for _, reply := range effects.Agents.Replies {
				if reply.Refusal == "" {
					given[reply.Hold.Task]++
				} else {
					refused++
				}
			}
		}
		for i := range rigs {
			rigs[i] = newRig(t, noLanes, func(config *node.Config) { config.Signer = signerNamed(fmt.Sprint("node", i, seed)) })
			rigs[i].read(pool)
		}
		var requests [nodes][]node.Event
		for i := range rigs {
			for j, peer := range rigs {
				if i != j {
					step(i, node.PeerUp{Peer: peer.config.Signer.Key()})
				}
			}
			for agent := range agentsEach {
				requests[i] = append(requests[i], takeBy(fmt.Sprint(agent), []crdt.Task{"", "a"}[agent]))
			}
		}
		for turns := 0; len(given)+refused < nodes*agentsEach; turns++ { // time stands still, so only answers settle a request
			require.Less(t, turns, 10_000, "seed %d: given %v", seed, given)
			to := random.IntN(nodes)
			if queue := []*[]node.Event{&requests[to], &gossip[to], &streams[random.IntN(nodes)][to]}[random.IntN(3)]; len(*queue) > 0 {
				event := (*queue)[0]
				*queue = (*queue)[1:]
				step(to, event)
			}
		}
		require.Equal(t, 1, given["a"], "seed %d", seed)
		for task, times := range given {
			require.Equal(t, 1, times, "seed %d: %s", seed, task)
		}
		require.GreaterOrEqual(t, len(given), nodes, "seed %d: whoever loses a goal gets the next", seed)
	}
}
