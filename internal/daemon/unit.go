package daemon

import (
	"os"
	"runtime"

	units "github.com/qedmesh/qedmesh/internal/donor/service"
)

// Service returns the unit with which this system's service manager runs the project's node.
func Service(options Options) (units.Unit, error) {
	data, dir, err := options.whereabouts()
	if err != nil {
		return units.Unit{}, err
	}
	program, err := os.Executable()
	if err != nil {
		return units.Unit{}, err
	}
	command := []string{program, "run", "--repo", dir, "--data", data}
	if saved, err := readAnchorFile(data); err != nil {
		return units.Unit{}, err
	} else if saved.Served {
		command[1] = "anchor"
	}
	if options.Agent != "" {
		command = append(command, "--agent-id", options.Agent)
	}
	return units.New(runtime.GOOS, data, command)
}
