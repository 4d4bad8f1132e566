package lake

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
)

// sweepReadings removes the cached readings of all but these files. A running node
// drops a file's reading when the file goes, but only one that it has itself used.
func (p *Workspace) sweepReadings(keep []*File) {
	wanted := make(map[string]bool, len(keep))
	for _, f := range keep {
		wanted[p.cachePath(f.source)] = true
	}
	folder := filepath.Join(p.data, readingsFolder)
	entries, _ := os.ReadDir(folder) // absent means none
	for _, entry := range entries {
		var name crdt.Hash
		isReading := name.UnmarshalText([]byte(strings.TrimSuffix(entry.Name(), ".json"))) == nil
		if path := filepath.Join(folder, entry.Name()); isReading && !wanted[path] {
			_ = os.Remove(path) // a reading that stays costs only space
		}
	}
}
