package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/simnet"
)

// firstScenarios are those that need no knowledge of how qedmesh works, the simplest first.
var firstScenarios = []string{"calm", "partition", "flaky", "crashes", "laptop", "departure", "liars", "steady", "stormy", "thousand", simnet.RandomName}

type scenarioListing struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

func listScenarios(c *cli.Context) error {
	var all []scenarioListing
	for _, name := range simnet.BuiltIn() {
		scenario, err := simnet.Load(name)
		if err != nil {
			return err
		}
		all = append(all, scenarioListing{name, scenario.Summary()})
	}
	all = append(all, scenarioListing{simnet.RandomName, "A small mesh and a mix of faults, drawn from the seed."})
	return printResult(c, all, nil, func() { printScenarios(all) })
}

func printScenarios(all []scenarioListing) {
	summaries := map[string]string{}
	for _, scenario := range all {
		summaries[scenario.Name] = scenario.Summary
	}
	line := func(name string) { say("  %-18s %s", name, summaries[name]) }
	say("Networks and machines:")
	for _, name := range firstScenarios {
		line(name)
	}
	say("")
	say("Tests of single rules, for people who change qedmesh:")
	for _, scenario := range all {
		if !slices.Contains(firstScenarios, scenario.Name) {
			line(scenario.Name)
		}
	}
}
