package node

import (
	"github.com/qedmesh/qedmesh/node/agents"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/jobs"
	"github.com/qedmesh/qedmesh/node/lanes"
	"github.com/qedmesh/qedmesh/node/offers"
	"github.com/qedmesh/qedmesh/node/records"
	"github.com/qedmesh/qedmesh/node/step"
	"github.com/qedmesh/qedmesh/node/submit"
	"github.com/qedmesh/qedmesh/node/view"
)

// A driver needs only this package. These are the parts' types that it meets.
type (
	Goal           = goals.Spec
	Hold           = step.Hold
	Ticket         = step.Ticket
	Reply          = step.Reply
	Caller         = agents.Caller
	Handover       = view.Handover
	EarlierAttempt = view.EarlierAttempt
	File           = goals.File
	State          = goals.State
	Problem        = goals.Problem
	Effects        = step.Effects
	ForgeEffects   = step.ForgeEffects
	LeaseEffects   = step.LeaseEffects
	Letter         = step.Letter
	Job            = step.Job
	JobID          = step.JobID
	JobKind        = step.JobKind
	SourceRef      = step.SourceRef
	Lesson         = step.Lesson
	AttemptOutcome = step.AttemptOutcome
	Notice         = step.Notice
	NoticeKind     = step.NoticeKind
	MeshKind       = step.MeshKind
	Lane           = lanes.Config
	Effort         = jobs.Effort
	Quota          = records.Quota
	OwnKeys        = records.OwnKeys
	Status         = view.Status
	LaneStatus     = view.LaneStatus
	Member         = view.Member
	Glance         = view.Glance
	Listing        = view.Listing
	Order          = view.Order
	Proof          = view.Proof
	Choice         = view.Choice
	Tried          = view.Tried
	Workable       = view.Workable
	Skip           = view.Skip
	Story          = view.Story
	StoryEvent     = view.StoryEvent
	Deed           = view.Deed
	GoalQuery      = view.GoalQuery
	GoalPage       = view.GoalPage
	Group          = view.Group
	Vertex         = view.Vertex
	Roll           = view.Roll
	Departure      = view.Departure
	Holdings       = view.Holdings
	Credits        = view.Credits
)

// Their constants.
const (
	DefaultPatience = lanes.DefaultPatience

	Alone, Private, OpenMesh = step.Alone, step.Private, step.OpenMesh

	Open, Claimed, Blocked, Certified  = goals.Open, goals.Claimed, goals.Blocked, goals.Certified
	Proved, Submitted, Merged, Refuted = goals.Proved, goals.Submitted, goals.Merged, goals.Refuted

	Reduced, NoticeReduced = goals.Reduced, step.NoticeReduced

	Attempt, Fetch, Judge, Place, Assemble    = step.Attempt, step.Fetch, step.Judge, step.Place, step.Assemble
	Outage, Found, NotFound, Locked, Unsuited = step.Outage, step.Found, step.NotFound, step.Locked, step.Unsuited

	NoticeAttempt, NoticeProved, NoticeAccepted  = step.NoticeAttempt, step.NoticeProved, step.NoticeAccepted
	NoticeRefuted, NoticeSplit, NoticeVoided     = step.NoticeRefuted, step.NoticeSplit, step.NoticeVoided
	NoticeRejected, NoticeDisputed, NoticeFailed = step.NoticeRejected, step.NoticeDisputed, step.NoticeFailed
	NoticeEscalated, NoticeRouted, NoticeFenced  = step.NoticeEscalated, step.NoticeRouted, step.NoticeFenced
	NoticeWaiting, NoticeMerged, NoticeWarning   = step.NoticeWaiting, step.NoticeMerged, step.NoticeWarning
	NoticeTaken, NoticeDropped                   = step.NoticeTaken, step.NoticeDropped
	NoticeJoined, NoticeLeft                     = step.NoticeJoined, step.NoticeLeft

	NotSkipped, FailedEarlier, PeerFailed, NoLease    = view.NotSkipped, view.FailedEarlier, view.PeerFailed, view.NoLease
	DidFail, DidProve, DidRefute, DidSplit, DidAccept = view.DidFail, view.DidProve, view.DidRefute, view.DidSplit, view.DidAccept
	Left, OutOfTouch, PageSize                        = view.Left, view.OutOfTouch, view.PageSize

	Tactics, AdviceFormat = lanes.Tactics, lanes.AdviceFormat
)

// And their functions and lists.
var (
	States                 = goals.States
	TacticLane, ModelLane  = lanes.TacticLane, lanes.ModelLane
	SplitTask, GoalOfSplit = submit.SplitTask, submit.GoalOfSplit
	AgentOf                = lanes.AgentOf
	JoinTasks              = offers.JoinTasks
	Personal               = records.Personal
)
