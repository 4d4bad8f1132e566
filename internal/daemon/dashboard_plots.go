package daemon

import (
	"context"
	"path/filepath"
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/internal/api/dashboard"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/statefile"
	"github.com/qedmesh/qedmesh/node"
)

// historySaveInterval is how often the plots are saved, and so the most that a crash loses of them.
const historySaveInterval = 10 * time.Minute

// plots samples the node for the dashboard, and keeps the samples across restarts.
type plots struct {
	d      *Daemon
	effort node.Effort // at the last sample

	mutex    sync.Mutex
	history  dashboard.History
	peakDebt float64 // since the last sample: a burst of checks is over in less
}

func (p *plots) path() string { return filepath.Join(p.d.data.Path, "history.json") }

func (p *plots) open(d *Daemon) error {
	p.d = d
	err := statefile.Load(p.path(), &p.history)
	if fault.StatusOf(err) == fault.Misuse { // a newer version's, which we must not overwrite
		return err
	}
	if err != nil {
		d.warn("the dashboard's plots start afresh: " + err.Error())
	}
	if err != nil || p.history == nil {
		p.history = dashboard.History{}
	}
	return nil
}

func (p *plots) run(ctx context.Context) error {
	sampling, saving := time.NewTicker(dashboard.SampleInterval), time.NewTicker(historySaveInterval)
	defer sampling.Stop()
	defer saving.Stop()
	defer p.save()
	for {
		p.sample(ctx)
		select {
		case <-ctx.Done():
			return nil
		case <-saving.C:
			p.save()
		case <-sampling.C:
		}
	}
}

func (p *plots) noteDebt(debt float64) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.peakDebt = max(p.peakDebt, debt)
}

func (p *plots) sample(ctx context.Context) {
	var reading bool
	status, err := ask(ctx, p.d, func(n *node.Node) node.Status {
		reading = n.Glance().Reading
		return n.Status()
	})
	if err != nil {
		return // the node has stopped
	}
	applied, _ := p.d.dashboard.countApplied(ctx) // it fails only if the node has stopped
	point := dashboard.Point{
		Time:       time.Now().Unix(),
		Proved:     status.Proved() + applied,
		Work:       (status.Attempts - p.effort.Attempts).Seconds(),
		Duplicated: (status.Duplicated - p.effort.Duplicated).Seconds(),
	}
	p.effort = status.Effort
	if heat := p.d.caps.enforcer.Gauges().Temperature; heat != nil {
		point.Temperature = *heat
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	// While the project is half read, the count of proofs is too low.
	if reading {
		point.Proved = max(point.Proved, p.history.Last().Proved)
	}
	point.Debt, p.peakDebt = max(p.peakDebt, status.Debt), 0
	p.history.Add(point)
}

func (p *plots) save() {
	p.mutex.Lock()
	history := p.history.Clone() // so that the loop never waits for the disk
	p.mutex.Unlock()
	if err := statefile.Save(p.path(), history); err != nil {
		p.d.warn("the dashboard's plots were not saved: " + err.Error())
	}
}

func (p *plots) series(_ context.Context, span dashboard.Span) (dashboard.Series, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.history.Series(span), nil
}
