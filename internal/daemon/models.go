package daemon

import (
	"context"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/adrg/xdg"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/config/settings"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/model"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify/sandbox"
)

// modelService holds the lanes that the user configured, and no others.
type modelService struct {
	d     *Daemon
	lanes map[string]*model.Lane
}

// ModelHost keeps the day's spending beside the data directories, so that a
// user's nodes share one set of caps. Each tenant has a scratch folder of its own.
func ModelHost(tenant string, supervisor *sandbox.Supervisor) model.Host {
	dir, name := filepath.Join(xdg.DataHome, "qedmesh", "models"), crdt.Sum([]byte(tenant))
	return model.Host{Env: settings.Environ(), Ledger: dir, Scratch: filepath.Join(dir, "scratch-"+hex.EncodeToString(name[:4])), Supervisor: supervisor}
}

// UseModels gives the node a lane for each model in the options.
func UseModels(_ context.Context, d *Daemon, config *node.Config) error {
	s := &d.models
	s.d = d
	if len(d.options.Models) == 0 {
		return nil
	}
	if err := sandbox.Available(); err != nil {
		return fault.Usagef("a model's answer is only ever tried in the sandbox, and %w; run without --model", err)
	}
	host := ModelHost(d.data.Path, d.supervisor)
	host.Count = func(tokens int) { d.caps.tokens.Add(int64(tokens)) }
	d.onClose(func() error { return os.RemoveAll(host.Scratch) }) // with whatever a crash left there
	s.lanes = map[string]*model.Lane{}
	for _, spec := range d.options.Models {
		lane, err := model.Open(spec, host)
		if err != nil {
			return err
		}
		allowance, err := lane.Allowance()
		if err != nil {
			return err
		}
		s.lanes[spec.Name()], config.Models = lane, append(config.Models, lane.Routing())
		d.note(fmt.Sprintf("model %s (T%d) takes goals that tactics leave; used today: %s", spec.Name(), spec.Tier, allowance))
	}
	return nil
}

// attempt runs a job on its lane. A pause ends the call, since a model that is
// only stopped would go on costing.
func (s *modelService) attempt(ctx context.Context, job node.Job, hole model.Hole) (found node.Result, err error) {
	task := model.Task{Hole: borrowingHole{hole, s.d}, Lessons: job.Lessons, MaySplit: job.MaySplit, Repair: s.d.options.Budget}
	for _, sketch := range job.Ancestry {
		task.Sketchers = append(task.Sketchers, sketch.Engine)
	}
	started := time.Now()
	err = s.d.caps.unlessPaused(ctx, func(ctx context.Context) (err error) {
		found, err = s.lanes[job.Lane].Attempt(ctx, task)
		return err
	})
	found.Spent = time.Since(started)
	return found, err
}

// borrowingHole takes a worker from deep attempts while it tries an answer, and none while the model thinks.
type borrowingHole struct {
	model.Hole
	d *Daemon
}

func (h borrowingHole) Offer(ctx context.Context, source []byte, repair time.Duration) (node.Result, error) {
	defer h.d.borrowWorker()()
	return h.Hole.Offer(ctx, source, repair)
}
