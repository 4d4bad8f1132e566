package lake

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
)

// taskOf returns the id of a hole's goal, which no edit elsewhere can change.
func taskOf(module string, h holeInfo) crdt.Task {
	name := module + ":" + cmp.Or(h.Declaration, "example")
	if h.Whole && h.Declaration != "" {
		return crdt.Task(name)
	}
	return crdt.Task(fmt.Sprintf("%s#%06x", name, h.Fingerprint&0xffffff))
}

var plainName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_']*$`)

// moduleName names a file that belongs to no library after its path.
func moduleName(path string) string {
	parts := strings.Split(strings.TrimSuffix(path, ".lean"), "/")
	for i, part := range parts {
		if !plainName.MatchString(part) {
			parts[i] = "«" + part + "»"
		}
	}
	return strings.Join(parts, ".")
}

// sourcePath is where an imported module lies, under some source folder.
func sourcePath(module string) string {
	var path strings.Builder
	quoted := false
	for _, r := range module {
		switch {
		case r == '«' || r == '»':
			quoted = r == '«'
		case r == '.' && !quoted:
			path.WriteByte('/')
		default:
			path.WriteRune(r)
		}
	}
	return path.String() + ".lean"
}
