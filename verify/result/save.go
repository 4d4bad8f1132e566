package result

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/renameio/v2"
)

var notInFileNames = regexp.MustCompile(`[^A-Za-z0-9_.]+`)

// Save writes the result into dir, under a name made from its goal and its candidate.
func (r Result) Save(dir string) (path string, err error) {
	name := strings.Trim(notInFileNames.ReplaceAllString(string(r.WorkUnitID), "-"), "-.")
	path = filepath.Join(dir, fmt.Sprintf("%.120s-%x.json", name, r.ResultManifestID[:4]))
	data, err := json.MarshalIndent(r, "", "  ")
	if err == nil {
		err = os.MkdirAll(dir, 0o750)
	}
	if err == nil {
		err = renameio.WriteFile(path, append(data, '\n'), 0o644)
	}
	return path, err
}
