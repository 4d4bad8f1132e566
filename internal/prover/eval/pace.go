package eval

// stepsPerPause is a few milliseconds of work.
const stepsPerPause Steps = 50_000

// Pacer breaks a long computation into short stretches.
type Pacer struct {
	// Pause, if set, is called between them. It may block, or end the computation with a panic.
	Pause func()
	next  Steps
}

// Reach tells the pacer how much work has been done.
func (p *Pacer) Reach(spent Steps) {
	if spent >= p.next && p.Pause != nil {
		p.next = spent + stepsPerPause
		p.Pause()
	}
}
