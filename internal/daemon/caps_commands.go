package daemon

import (
	"context"

	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/donor"
	"github.com/qedmesh/qedmesh/node"
)

// allowanceRoute has the node read its caps, its sensors and its pause at once.
const allowanceRoute api.Route[api.None, donor.Allowance] = "allowance"

func (s *capService) allowance(context.Context, api.None) (donor.Allowance, error) {
	return s.warden.Refresh(), nil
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
