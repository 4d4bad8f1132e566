package worker

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// partsPrefix starts the name of each optional part's module. Main.lean says how they work.
const partsPrefix = "Qedmesh.Parts."

// Omission is an optional part that did not compile, and so is not in the program.
type Omission struct {
	Part  string `json:"part"`  // such as "ranking"
	Error string `json:"error"` // the first line of Lean's
}

// Omissions are all that one program lacks.
type Omissions []Omission

// Warning tells the user of the omissions. It is empty if there are none.
func (o Omissions) Warning() string {
	if len(o) == 0 {
		return ""
	}
	var parts []string
	for _, omission := range o {
		parts = append(parts, omission.Part)
	}
	return fmt.Sprintf("these optional parts do not compile on this Lean, and are left out: %s. Proofs are judged as ever, "+
		"but fewer may be found: look for a newer qedmesh. Lean said: %s", strings.Join(parts, ", "), o[0].Error)
}

// OmittedFrom returns what a program that Build made lacks.
func OmittedFrom(program string) (omissions Omissions) {
	if path := omissionsPath(program); touch(path) {
		data, _ := os.ReadFile(path)
		_ = json.Unmarshal(data, &omissions) // only a warning depends on it
	}
	return omissions
}

// Omitted returns the parts that the pool's workers lack.
func (p *Pool) Omitted() Omissions { return OmittedFrom(p.command.Path) }

func omissionsAmong(modules map[string]*module) (omissions Omissions) {
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		if m := modules[name]; m.refused != nil && m.part() != "" {
			omissions = append(omissions, Omission{Part: m.part(), Error: m.refused.firstError()})
		}
	}
	return omissions
}

func (o Omissions) saveBeside(program string) error {
	data, err := json.Marshal(o)
	if err != nil || len(o) == 0 {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(program), 0o750); err != nil {
		return err
	}
	return renameio.WriteFile(omissionsPath(program), data, 0o600)
}

func omissionsPath(program string) string {
	return filepath.Join(filepath.Dir(program), "omitted.json")
}

// part returns the name of the optional part that m is, or "" if it is none.
func (m *module) part() string {
	if name, isPart := strings.CutPrefix(m.name, partsPrefix); isPart {
		return strings.ToLower(name)
	}
	return ""
}
