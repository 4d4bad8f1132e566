package deep

import (
	"fmt"
	"time"

	"github.com/qedmesh/qedmesh/node/step"
)

// Activity says what the deep attempts are doing. It is empty if none runs.
func (p *Planner) Activity() string {
	var longest time.Duration
	for _, a := range p.running {
		if !a.Cancelled && a.suspendedAt == step.Never {
			longest = max(longest, a.Budget)
		}
	}
	if longest == 0 {
		return ""
	}
	return fmt.Sprintf("spare workers search the failed goals again in new ways, now for up to %v each; none will start once %v more of CPU time has settled nothing",
		longest, max(p.credit, 0).Round(time.Second))
}

// WhyIdle says why no deep attempt runs. It is empty if no goal could have one.
func (p *Planner) WhyIdle() string {
	switch {
	case p.Waiting():
		return "longer searches of the failed goals start soon"
	case len(p.next) > 0:
		return fmt.Sprintf("longer searches have stopped, since the last %v of them settled nothing", p.lane.Patience)
	}
	return ""
}
