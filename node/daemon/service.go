package daemon

import (
	"cmp"
	"os"
	"runtime"

	units "github.com/qedmesh/qedmesh/node/donor/service"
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

// whereabouts returns a node's data directory and project, without taking either.
func (o Options) whereabouts() (data, dir string, err error) {
	if data, err = o.DataDir(); err != nil {
		return "", "", err
	}
	saved, err := readIdentity(data)
	if err != nil {
		return "", "", err
	}
	found, err := locate(cmp.Or(o.Repo, saved.Project, "."))
	return data, found.dir, err
}
