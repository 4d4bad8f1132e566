package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/node/donor"
	"github.com/qedmesh/qedmesh/node/fault"
	"github.com/qedmesh/qedmesh/node/pool/lake"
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
	if root, err := lake.Locate(dir); err == nil {
		dir = root.Lake
	} else if _, err := os.Stat(dir); err != nil {
		return fault.Usagef("cannot open --repo: %w", err)
	}
	diagnosis, err := diagnoseCaps(c)
	if err != nil {
		return err
	}
	models, err := modelFindings(c)
	if err != nil {
		return err
	}
	findings := slices.Concat(doctor.Examine(c.Context, dir, sayBuilding), capFindings(diagnosis), models)
	if err := c.Err(); err != nil {
		return err
	}
	report := doctor.Summarize(findings)
	if c.Bool("json") {
		return exitWith(report.Status, printJSON(report))
	}
	for _, finding := range report.Findings {
		fmt.Printf("%-8s %-12s %s\n", finding.State, finding.Name, strings.ReplaceAll(plainLines(finding.Detail), "\n", "\n    "))
	}
	if report.MayRun {
		say("A node may run.")
	} else {
		say("A node may not run now.")
	}
	return exitWith(report.Status, nil)
}

func capFindings(diagnosis donor.Diagnosis) (findings []doctor.Finding) {
	for _, reading := range diagnosis.Readings {
		findings = append(findings, doctor.Finding{Name: reading.Name, State: doctor.OK, Detail: reading.Text})
	}
	for _, note := range diagnosis.Notes {
		findings = append(findings, doctor.Finding{Name: "caps", State: doctor.Warning, Detail: note})
	}
	for _, reason := range diagnosis.Reasons {
		findings = append(findings, doctor.Finding{Name: "caps", State: doctor.Failed, Detail: reason})
	}
	return findings
}
