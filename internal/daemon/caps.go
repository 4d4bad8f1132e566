package daemon

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/qedmesh/qedmesh/gossip"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/donor"
	"github.com/qedmesh/qedmesh/node"
)

// The notices about caps.
const (
	NoticePaused  node.NoticeKind = "paused"
	NoticeResumed node.NoticeKind = "resumed"
)

// capService is the state of ObeyCaps. Its zero value allows all work.
type capService struct {
	gate
	d        *Daemon
	enforcer *donor.Enforcer
	host     atomic.Pointer[gossip.Host] // nil for a node that is alone, and until it runs
	running  atomic.Bool
	workers  atomic.Int64 // that are allowed now
	proofs   atomic.Int64
	tokens   atomic.Int64 // that models have read and written

	// Only allow touches these, and the enforcer makes one call at a time.
	told    *node.Limited
	reasons string // of the last allowance
}

// ObeyCaps keeps the node within its donor's caps, and pauses it when asked.
func ObeyCaps(_ context.Context, d *Daemon, config *node.Config) error {
	s := &d.caps
	s.d = d
	read := d.options.Caps
	if read == nil {
		read = func() (donor.Caps, error) { return donor.Unlimited(), nil }
	}
	var err error
	s.enforcer, err = donor.NewEnforcer(donor.EnforcerConfig{
		Dir: d.data.Path, Workers: config.Workers, Supervisor: d.supervisor, Caps: read, Keep: d.options.KeepCaps,
		Traffic: s.traffic, Allow: s.allow,
	})
	if err != nil {
		return err
	}
	d.supervisor.LowPriority = s.enforcer.LowPriority() && !d.options.Anchor.Serve // others wait for an anchor
	for _, setting := range s.enforcer.Settings() {
		if setting.Value != setting.Configured {
			d.note(fmt.Sprintf("%s is %s, as set on the dashboard or given to `join`, in place of %s", setting.Name, setting.Value, setting.Configured))
		}
	}
	AllowanceRoute.Serve(d.routes, s.allowance)
	d.onRun(func(context.Context) error {
		s.tellNode()
		return nil
	})
	d.onEffects(s.perform)
	d.onClose(s.enforcer.Start()) // now, because opening the project may compile the workers
	return nil
}

// tellNode gives the node, which must have started, its limits as they are now.
func (s *capService) tellNode() {
	s.host.Store(s.d.mesh.host)
	s.running.Store(true)
	s.enforcer.Refresh()
}

func (s *capService) allow(allowance donor.Allowance) {
	if host := s.host.Load(); host != nil {
		host.SetRateLimit(int64(allowance.Rate))
		host.SetOffline(allowance.Offline)
	}
	if s.told == nil {
		s.d.mesh.startOffline = allowance.Offline // the mesh opens after us
	}
	s.workers.Store(int64(allowance.Workers))
	s.set(allowance.MayRun())
	s.announce(strings.Join(allowance.Reasons, "; "))
	// Until the node runs nothing empties its inbox, so it gets only the first limits.
	limits := node.Limited{Workers: allowance.Workers, Reasons: slices.Concat(allowance.Reasons, allowance.Notes)}
	if s.told == nil || s.running.Load() && (limits.Workers != s.told.Workers || !slices.Equal(limits.Reasons, s.told.Reasons)) {
		s.told = &limits
		s.d.post(limits)
	}
}

// announce tells the user when work stops, resumes, or stays stopped for another reason.
func (s *capService) announce(reasons string) {
	switch {
	case withoutNumbers(reasons) == withoutNumbers(s.reasons):
	case reasons == "":
		s.d.report(node.Notice{Event: NoticeResumed, Agent: s.d.data.Agent})
	case s.reasons == "":
		s.d.report(node.Notice{Event: NoticePaused, Agent: s.d.data.Agent, Detail: reasons})
	default:
		s.d.note("still stopped: " + reasons)
	}
	s.reasons = reasons
}

// withoutNumbers drops the sensors' readings from a reason, since they change all the time.
func withoutNumbers(reasons string) string {
	return strings.Join(strings.FieldsFunc(reasons, func(r rune) bool { return !unicode.IsLetter(r) }), " ")
}

// AllowanceRoute has the node read its caps, its sensors and its pause at once.
const AllowanceRoute api.Route[api.None, donor.Allowance] = "allowance"

func (s *capService) allowance(context.Context, api.None) (donor.Allowance, error) {
	return s.enforcer.Refresh(), nil
}

// Usage is what the node has taken of the machine since it started.
type Usage struct {
	Used     *donor.Cost `json:"used,omitempty"`
	PerProof *donor.Cost `json:"used_per_proof,omitempty"` // that this node found, and its judge accepted
}

// String returns the line for `status`, which may be empty.
func (u Usage) String() string {
	switch {
	case u.Used == nil:
		return ""
	case u.PerProof == nil:
		return u.Used.String()
	}
	return fmt.Sprintf("%v; for each proof, %s", u.Used, u.PerProof.Known())
}

func (s *capService) usage() Usage {
	usage := Usage{Used: new(s.enforcer.Cost())}
	usage.Used.Tokens = float64(s.tokens.Load())
	if proofs := s.proofs.Load(); proofs > 0 {
		usage.PerProof = new(usage.Used.Per(int(proofs)))
	}
	return usage
}

func (s *capService) perform(effects node.Effects) {
	for _, notice := range effects.Notices {
		if notice.Event == node.NoticeProved {
			s.proofs.Add(1)
		}
	}
}

func (s *capService) traffic() uint64 {
	var stats gossip.Stats
	if host := s.host.Load(); host != nil {
		stats = host.Stats()
	}
	return stats.BytesIn + stats.BytesOut + s.downloaded.Load()
}
