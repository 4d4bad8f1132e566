package worker

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"os"
	"regexp"
	"slices"
	"unique"
)

// Artifacts says where the compiled files of each imported module are. With Mathlib
// that is 5 MB, so all values share one copy of each module's entry, and carry their digest.
type Artifacts struct {
	entries []unique.Handle[artifactEntry]
	digest  [sha256.Size]byte
}

type artifactEntry struct {
	module string
	files  string // JSON, whose form depends on the version of Lean
}

// Modules yields the modules' names, in order.
func (a Artifacts) Modules() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, entry := range a.entries {
			if !yield(entry.Value().module) {
				return
			}
		}
	}
}

// firstPath matches the first of a module's files, which is its .olean.
var firstPath = regexp.MustCompile(`"(\\.|[^"\\])*"`)

// stamp lists the sizes and times of the modules' .olean files, so it changes whenever one is built again.
func (a Artifacts) stamp() string {
	var stamp []byte
	for _, entry := range a.entries {
		var path string
		_ = json.Unmarshal([]byte(firstPath.FindString(entry.Value().files)), &path) // Lean will miss it too
		if info, err := os.Stat(path); err == nil {
			stamp = fmt.Append(stamp, info.Size(), info.ModTime().UnixNano(), ";")
		}
	}
	return string(stamp)
}

// UnmarshalJSON reads the importArts of Lake's setup.
func (a *Artifacts) UnmarshalJSON(data []byte) error {
	var byModule map[string]json.RawMessage
	if err := json.Unmarshal(data, &byModule); err != nil {
		return err
	}
	*a = Artifacts{}
	if len(byModule) == 0 {
		return nil
	}
	hash := sha256.New()
	for _, module := range slices.Sorted(maps.Keys(byModule)) {
		a.entries = append(a.entries, unique.Make(artifactEntry{module, string(byModule[module])}))
		_, _ = fmt.Fprintf(hash, "%q%s", module, byModule[module])
	}
	hash.Sum(a.digest[:0])
	return nil
}

// MarshalJSON writes them as Lake did.
func (a Artifacts) MarshalJSON() ([]byte, error) {
	byModule := make(map[string]json.RawMessage, len(a.entries))
	for _, entry := range a.entries {
		byModule[entry.Value().module] = json.RawMessage(entry.Value().files)
	}
	return json.Marshal(byModule)
}
