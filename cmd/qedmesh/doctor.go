package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/config/settings"
	"github.com/qedmesh/qedmesh/internal/donor"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/model"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/prover/mathlib"
	"github.com/qedmesh/qedmesh/verify/doctor"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name:        "doctor",
		Usage:       "try Lean, git, the sandbox, the network and the sensors, and say whether a node may run",
		Description: "Example:\n  qedmesh doctor --max-temp 75",
		Flags:       append(capFlags(), modelFlag()),
		Action:      runDoctor,
	}
}

func runDoctor(c *cli.Context) error {
	dir := cmp.Or(c.String("repo"), ".")
	root, noProject := lake.Locate(dir)
	if noProject == nil {
		dir = root.Lake
	} else if _, err := os.Stat(dir); err != nil {
		return fault.Usagef("cannot open --repo: %w", err)
	}
	options, err := readOptions(c, readCapFlags)
	if err != nil {
		return err
	}
	diagnosis, err := app.Diagnose(c.Context, options)
	if err != nil {
		return err
	}
	models, err := modelChecks(c)
	if err != nil {
		return err
	}
	checks := doctor.Examine(c.Context, dir, tellProgress)
	if noProject == nil && doctor.Summarize(checks).MayRun {
		checks = append(checks, mathlibChecks(c.Context, dir)...)
	}
	checks = slices.Concat(checks, capChecks(diagnosis), models)
	if err := c.Err(); err != nil {
		return err
	}
	report := doctor.Summarize(checks)
	if c.Bool("json") {
		return exitWith(report.Status, printJSON(report))
	}
	for _, check := range report.Checks {
		fmt.Printf("%-8s %-12s %s\n", check.State, check.Name, strings.ReplaceAll(plainLines(check.Detail), "\n", "\n    "))
	}
	if report.MayRun {
		say("A node may run.")
	} else {
		say("A node may not run now.")
	}
	return exitWith(report.Status, nil)
}

// mathlibChecks returns a check for each of Mathlib's moves, if the project imports it. A move that fails is only a warning.
func mathlibChecks(ctx context.Context, dir string) []doctor.Check {
	check := func(state doctor.State, format string, args ...any) doctor.Check {
		return doctor.Check{Name: "mathlib", State: state, Detail: fmt.Sprintf(format, args...)}
	}
	report, err := lake.CheckMathlib(ctx, lake.Options{Dir: dir, Trusted: true, Workers: 1}, mathlib.SelfChecks())
	switch {
	case errors.Is(err, lake.ErrNotBuilt):
		return []doctor.Check{check(doctor.Warning, "no move was checked, as the imports of %s are not built: run `lake exe cache get` and `lake build`", report.Path)}
	case err != nil:
		return []doctor.Check{check(doctor.Warning, "the moves could not be checked: %v", err)}
	case report.Path == "":
		return nil
	}
	moves := mathlib.Moves()
	checks := []doctor.Check{check(doctor.OK, "%d of %d moves work in the imports of %s", len(moves)-len(report.Failures), len(moves), report.Path)}
	for _, move := range moves {
		if failure := report.Failures[move.SelfCheck()]; failure != "" {
			checks = append(checks, check(doctor.Warning, "%s: is left out of the search: %s", move, failure))
		} else {
			checks = append(checks, check(doctor.OK, "%s", move))
		}
	}
	return checks
}

func capChecks(diagnosis donor.Diagnosis) (checks []doctor.Check) {
	for _, reading := range diagnosis.Readings {
		checks = append(checks, doctor.Check{Name: reading.Name, State: doctor.OK, Detail: reading.Text})
	}
	for _, note := range diagnosis.Notes {
		checks = append(checks, doctor.Check{Name: "caps", State: doctor.Warning, Detail: note})
	}
	for _, reason := range diagnosis.Reasons {
		checks = append(checks, doctor.Check{Name: "caps", State: doctor.Failed, Detail: reason})
	}
	return checks
}

// modelChecks returns the models' part of `doctor`.
func modelChecks(c *cli.Context) ([]doctor.Check, error) {
	lanes, err := settings.ListForRun(c, "model")
	if err != nil {
		return nil, err
	}
	specs, err := model.Parse(lanes)
	return app.CheckModels(c.Context, specs), err
}
