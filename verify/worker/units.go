package worker

import (
	"fmt"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/verify/leantext"
)

// A unit is a run of modules that Lean compiles as one file, since importing Lean costs more than most modules do.
// It takes the name of its last module.
type unit struct {
	modules []*module // each after its imports
	imports []*unit

	elaborated chan struct{} // closed when key and the modules' refused are settled
	key        string        // of its .olean and .c files
	object     string        // the path of its .o file
}

func (u *unit) name() string { return u.modules[len(u.modules)-1].name }

// planner divides the modules into units.
type planner struct {
	modules  map[string]*module
	entered  map[*module]bool
	units    []*unit
	declared map[string]bool // the names in the last unit, or nil if that is complete
}

// planUnits makes a unit of each paragraph of imports in the main module, with all that those are the first to need.
// The main module is the last unit.
func planUnits(modules map[string]*module) ([]*unit, error) {
	p := planner{modules: modules, entered: map[*module]bool{}}
	main := modules[mainModule]
	for paragraph := range strings.SplitSeq(HeaderOf(main.source), "\n\n") {
		if _, err := p.addImports(paragraph); err != nil {
			return nil, err
		}
		p.declared = nil
	}
	err := p.add(main)
	main.need()
	return p.units, err
}

// addImports adds those of our modules that source imports, and returns them.
func (p *planner) addImports(source string) (imports []*module, err error) {
	for _, line := range ParseHeader(source).Imports {
		if imported, ours := p.modules[line.Module]; ours {
			if err := p.add(imported); err != nil {
				return nil, err
			}
			imports = append(imports, imported)
		}
	}
	return imports, nil
}

func (p *planner) add(m *module) (err error) {
	if m.unit != nil {
		return nil
	}
	if p.entered[m] {
		return fmt.Errorf("%s imports itself", m.file())
	}
	p.entered[m] = true
	m.imports, err = p.addImports(m.source)
	if err != nil {
		return err
	}
	// Two modules may have a private name in common, but one file cannot declare it twice.
	names := declaredNames(m.source)
	if p.declared == nil || slices.ContainsFunc(names, func(name string) bool { return p.declared[name] }) {
		p.units, p.declared = append(p.units, &unit{elaborated: make(chan struct{})}), map[string]bool{}
	}
	for _, name := range names {
		p.declared[name] = true
	}
	u := p.units[len(p.units)-1]
	m.unit, u.modules = u, append(u.modules, m)
	for _, imported := range m.imports {
		if imported.unit != u && !slices.Contains(u.imports, imported.unit) {
			u.imports = append(u.imports, imported.unit)
		}
	}
	return nil
}

func declaredNames(source string) (names []string) {
	for _, command := range leantext.Outline(source) {
		if command.Name != "" {
			names = append(names, command.Name)
		}
	}
	return names
}
