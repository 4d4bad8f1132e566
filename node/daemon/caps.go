package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/qedmesh/qedmesh/gossip"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/api"
	"github.com/qedmesh/qedmesh/node/donor"
)

// CapOptions are the user's choices.
type CapOptions struct {
	// Read returns the caps as they now are. Without it, only a pause holds the node.
	Read func() (donor.Caps, error)
}

// The notices about caps.
const (
	NoticePaused  node.NoticeKind = "paused"
	NoticeResumed node.NoticeKind = "resumed"
)

// allowanceRoute has the node read its caps, its sensors and its pause at once.
const allowanceRoute api.Route[api.None, donor.Allowance] = "allowance"

// capService holds a running node to its donor's caps. A visiting one is
// serving a command that the user is waiting for, and has none.
type capService struct {
	d       *Daemon
	warden  *donor.Warden
	host    atomic.Pointer[gossip.Host] // nil for a node that is alone, and until it runs
	running atomic.Bool
	proofs  atomic.Int64
	tokens  atomic.Int64 // that models have read and written
	spell   atomic.Pointer[spell]

	// Only allow touches these, and the warden makes one call at a time.
	told    *node.Limited
	stopped bool
	reasons string // of the last allowance
}

// spell is a stretch of time in which work may run. Its context ends with it.
type spell struct {
	context.Context
	end context.CancelFunc
}

// errPaused is why a command did not get the Lean work that it asked for.
var errPaused = errors.New("the node is paused, and `qedmesh status` says why; resume or stop it, and try again")

// unlessPaused does work for a command, which must not hang on suspended processes.
func (s *capService) unlessPaused(ctx context.Context, work func(context.Context) error) error {
	spell := s.spell.Load()
	if spell == nil { // visiting
		return work(ctx)
	} else if spell.Err() != nil {
		return errPaused
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(spell, cancel)()
	err := work(ctx)
	if err != nil && spell.Err() != nil {
		return errPaused
	}
	return err
}

// whileAllowed does work that uses the network only while the caps allow work.
// If they stop it, it starts again once they allow it, so it must bear repeating.
func (s *capService) whileAllowed(ctx context.Context, work func(context.Context) error) error {
	const allowancePoll = 100 * time.Millisecond
	for {
		if err := s.unlessPaused(ctx, work); !errors.Is(err, errPaused) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(allowancePoll):
		}
	}
}

func (s *capService) open(ctx context.Context, d *Daemon, config *node.Config) error {
	if s.d = d; d.visiting {
		return nil
	}
	read := d.options.Caps.Read
	if read == nil {
		read = func() (donor.Caps, error) { return donor.Unlimited(), nil }
	}
	var err error
	s.warden, err = donor.NewWarden(donor.Charge{
		Dir: d.home.dir, Workers: config.Workers, Supervisor: d.supervisor, Caps: read, Traffic: s.traffic, Allow: s.allow,
	})
	if err != nil {
		return err
	}
	d.supervisor.LowPriority = s.warden.LowPriority() && !d.options.Anchor.Serve // others wait for an anchor
	for _, setting := range s.warden.Settings() {
		if setting.Adjusted {
			d.note(fmt.Sprintf("%s is %s, as set on the dashboard, in place of %s", setting.Name, setting.Value, setting.Configured))
		}
	}
	allowanceRoute.Serve(d.routes, s.allowance)

	// The warden starts now, because opening the pool may compile the workers.
	watch, dismiss := context.WithCancel(context.WithoutCancel(ctx))
	dismissed := make(chan error, 1)
	go func() { dismissed <- s.warden.Run(watch) }()
	d.onClose(func() error {
		dismiss()
		return <-dismissed
	})
	return nil
}

func (s *capService) allowance(context.Context, api.None) (donor.Allowance, error) {
	return s.warden.Refresh(), nil
}

func (s *capService) run(context.Context) error {
	if s.warden != nil {
		s.host.Store(s.d.mesh.host)
		s.running.Store(true)
		s.warden.Refresh()
	}
	return nil
}

func (s *capService) perform(effects node.Effects) {
	for _, notice := range effects.Notices {
		if notice.Event == node.NoticeProved {
			s.proofs.Add(1)
		}
	}
}

func (s *capService) traffic() uint64 {
	host := s.host.Load()
	if host == nil {
		return 0
	}
	stats := host.Stats()
	return stats.BytesIn + stats.BytesOut
}

func (s *capService) allow(allowance donor.Allowance) {
	if host := s.host.Load(); host != nil {
		host.SetRateLimit(int64(allowance.Rate))
		host.SetOffline(allowance.Offline)
	}
	if s.told == nil {
		s.d.mesh.startOffline = allowance.Offline // the mesh opens after us
	}
	if s.told == nil || s.stopped && allowance.MayRun() {
		ctx, end := context.WithCancel(context.Background())
		s.spell.Store(&spell{ctx, end})
	}
	if !allowance.MayRun() {
		s.spell.Load().end()
	}
	if s.stopped == allowance.MayRun() {
		notice := node.Notice{Event: NoticeResumed, Agent: s.d.home.agent, Detail: strings.Join(allowance.Reasons, "; ")}
		if s.stopped = !s.stopped; s.stopped {
			notice.Event = NoticePaused
		}
		s.d.report(notice)
	} else if reasons := strings.Join(allowance.Reasons, "; "); s.stopped && gist(reasons) != gist(s.reasons) {
		s.d.note("still stopped: " + reasons)
	}
	s.reasons = strings.Join(allowance.Reasons, "; ")
	// Until the node runs nothing empties its inbox, so it gets only the first word.
	limits := node.Limited{Workers: allowance.Workers, Reasons: slices.Concat(allowance.Reasons, allowance.Notes)}
	if s.told == nil || s.running.Load() && (limits.Workers != s.told.Workers || !slices.Equal(limits.Reasons, s.told.Reasons)) {
		s.told = &limits
		s.d.post(limits)
	}
}

// gist drops the readings from a reason, which change all the time.
func gist(reasons string) string {
	return strings.Join(strings.FieldsFunc(reasons, func(r rune) bool { return !unicode.IsLetter(r) }), " ")
}

// Usage is what the node has taken of the machine since it started.
type Usage struct {
	Used     *donor.Cost `json:"used,omitempty"`
	PerProof *donor.Cost `json:"used_per_proof,omitempty"` // that this node found, and its judge accepted
}

// String is for `status`; it may be empty.
func (u Usage) String() string {
	switch {
	case u.Used == nil:
		return ""
	case u.PerProof == nil:
		return u.Used.String()
	}
	return fmt.Sprintf("%v; for each proof, %v", u.Used, u.PerProof)
}

func (s *capService) usage() Usage {
	usage := Usage{Used: new(s.warden.Cost())}
	usage.Used.Tokens = float64(s.tokens.Load())
	if proofs := s.proofs.Load(); proofs > 0 {
		usage.PerProof = new(usage.Used.Per(int(proofs)))
	}
	return usage
}

// notePause adds a standing pause to the status of a node that is not running.
func (s *capService) notePause(status *node.Status) error {
	diagnosis, err := donor.Diagnose(donor.Unlimited(), s.d.home.dir)
	status.Paused, status.Reasons = !diagnosis.MayRun(), append(status.Reasons, diagnosis.Reasons...)
	return err
}

// SetPause pauses the project's node, or with the zero Pause resumes it. If the
// node is running, it returns what the node is allowed once it has obeyed.
func SetPause(ctx context.Context, options Options, pause donor.Pause) (allowance donor.Allowance, running bool, err error) {
	data, err := options.DataDir()
	if err == nil {
		err = donor.SetPause(data, pause)
	}
	if err != nil {
		return allowance, false, err
	}
	return allowanceOf(ctx, data)
}

func allowanceOf(ctx context.Context, data string) (allowance donor.Allowance, running bool, err error) {
	client, running := api.Dial(ctx, data)
	if running {
		allowance, err = allowanceRoute.Call(ctx, client, api.None{})
	}
	return allowance, running, err
}

// Diagnose reads the sensors, and says whether a node with these options may work now.
func Diagnose(ctx context.Context, options Options) (donor.Diagnosis, error) {
	caps, err := options.Caps.Read()
	if err != nil {
		return donor.Diagnosis{}, err
	}
	data, _ := options.DataDir() // outside a project there is no node, only the machine
	diagnosis, err := donor.Diagnose(caps, data)
	if err != nil || data == "" || !diagnosis.MayRun() {
		return diagnosis, err
	}
	// A running node has its own flags, and may still be cooling down.
	allowance, _, err := allowanceOf(ctx, data)
	for _, reason := range allowance.Reasons {
		diagnosis.Reasons = append(diagnosis.Reasons, "the running node: "+reason)
	}
	return diagnosis, err
}
