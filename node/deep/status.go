package deep

import (
	"fmt"
	"time"

	"github.com/qedmesh/qedmesh/internal/usertext"
)

// Activity says what the deep attempts are doing. It is empty if there is none, or if the node is paused.
func (p *Planner) Activity() string {
	var longest time.Duration
	var resting bool
	for _, a := range p.running {
		switch {
		case a.Cancelled:
		case a.Suspended():
			resting = true
		default:
			longest = max(longest, a.Budget)
		}
	}
	switch {
	case longest == 0 && resting && p.jobs.Allowed > 0:
		return "longer searches of the failed goals rest while other work has the workers"
	case longest == 0:
		return ""
	}
	return fmt.Sprintf("spare workers search the failed goals again in new ways, now for up to %s each; none will start once %s more of CPU time has settled nothing",
		usertext.Duration(longest), usertext.Duration(max(p.credit, 0).Round(time.Second)))
}

// WhyIdle says why no deep attempt runs. It is empty if no goal could have one.
func (p *Planner) WhyIdle() string {
	switch {
	case p.Waiting():
		return "longer searches of the failed goals start soon"
	case len(p.next) > 0:
		return fmt.Sprintf("longer searches have stopped, since the last %s of them settled nothing", usertext.Duration(p.lane.Patience))
	}
	return ""
}
