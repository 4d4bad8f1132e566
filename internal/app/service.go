package app

import (
	"os"
	"runtime"

	"github.com/qedmesh/qedmesh/internal/anchor/anchordir"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/datadir"
	units "github.com/qedmesh/qedmesh/internal/donor/service"
)

// Service returns the unit with which this system's service manager runs the project's node.
func Service(options daemon.Options) (units.Unit, error) {
	data, repo, err := datadir.FindWithProject(options.Repo, options.Data)
	if err != nil {
		return units.Unit{}, err
	}
	program, err := os.Executable()
	if err != nil {
		return units.Unit{}, err
	}
	command := []string{program, "run", "--repo", repo.Dir, "--data", data}
	if served, err := anchordir.HasServed(data); err != nil {
		return units.Unit{}, err
	} else if served {
		command[1] = "anchor"
	}
	if options.Agent != "" {
		command = append(command, "--agent-id", options.Agent)
	}
	return units.New(runtime.GOOS, data, command)
}
