package app

import (
	"context"
	"fmt"
	"os"

	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/donor"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/model"
	"github.com/qedmesh/qedmesh/verify/doctor"
	"github.com/qedmesh/qedmesh/verify/sandbox"
)

// CheckModels checks each lane without spending anything. A lane that is down is only a warning.
func CheckModels(ctx context.Context, specs []model.Spec) (findings []doctor.Check) {
	host := daemon.ModelHost(fmt.Sprint("doctor", os.Getpid()), &sandbox.Supervisor{})
	defer os.RemoveAll(host.Scratch)
	for _, spec := range specs {
		findings = append(findings, checkModel(ctx, spec, host))
	}
	return findings
}

func checkModel(ctx context.Context, spec model.Spec, host model.Host) doctor.Check {
	lane, err := model.Open(spec, host)
	var allowance string
	if err == nil {
		allowance, err = lane.Allowance()
	}
	if err != nil {
		return doctor.Check{Name: "model", State: doctor.Failed, Detail: err.Error(), Status: fault.StatusOf(err)}
	}
	found, err := lane.Check(ctx)
	state := doctor.OK
	if err != nil {
		state, found = doctor.Warning, err.Error()
	}
	return doctor.Check{Name: "model", State: state, Detail: fmt.Sprintf("%s (T%d): %s\nused today: %s", spec.Name(), spec.Tier, found, allowance)}
}

// Diagnose reads the sensors, and says whether a node with these options may work now.
func Diagnose(ctx context.Context, options daemon.Options) (donor.Diagnosis, error) {
	caps, err := options.Caps()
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
