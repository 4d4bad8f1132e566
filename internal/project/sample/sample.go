// Package sample holds the small Lean project that the demo proves.
package sample

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
)

//go:embed all:project
var files embed.FS

// Write creates the project in dir. It overwrites no file.
func Write(dir string) error {
	project, _ := fs.Sub(files, "project") // fails only on a malformed name
	if err := os.CopyFS(dir, project); err != nil {
		return fmt.Errorf("write the sample project: %w", err)
	}
	return nil
}
