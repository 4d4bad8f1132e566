package crdt

import "strings"

// Task is a goal's id. Ownership is keyed on it alone.
type Task string

// Declaration returns the id of the declaration that the goal is a hole of: its
// own id, without the "#5b45e0" that tells inner holes apart. A hole of an
// example stands for itself, since all of a module's examples share one name.
func (t Task) Declaration() Task {
	at := strings.LastIndexByte(string(t), '#')
	if at <= 0 {
		return t
	}
	name, digest := string(t[:at]), string(t[at+1:])
	if digest == "" || strings.Trim(digest, "0123456789abcdef") != "" || strings.HasSuffix(name, ":example") {
		return t
	}
	return Task(name)
}

// Subject says exactly what a record is about: a task, and the binding (its
// toolchain, statement and the definitions under it) at which it was seen.
type Subject struct {
	Task    Task `cbor:"1,keyasint"`
	Binding Hash `cbor:"2,keyasint"`
}

// Epoch orders an owner's claims and attempts, and an anchor's grants. A higher
// epoch fences every lower one: work under the lower one is stopped, and its late results are refused.
type Epoch uint64

// Enclosing returns the declarations that an inner hole may be in as part of a `where`
// or `let rec` helper: "M:a" for "M:a.step#16421d". The id cannot tell a helper from a
// declaration in a namespace, so most of them are no declarations at all.
func (t Task) Enclosing() (outer []Task) {
	name := t.Declaration()
	if name == t {
		return nil
	}
	for at := strings.IndexByte(string(name), ':') + 1; at < len(name); at++ {
		if name[at] == '.' {
			outer = append(outer, name[:at])
		}
	}
	return outer
}
