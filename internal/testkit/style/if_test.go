// Package style checks the rules of the code's style that no linter knows.
package style

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const root = "../../.."

// checked lists the folders that keep the rule, with all under them.
var checked = []string{
	"bench", "crdt", "gossip", "shard", "verify", "internal/anchor/service", "internal/anchor/store", "internal/api",
	"internal/config", "internal/donor", "internal/eventlog", "internal/fault", "internal/forge", "internal/fsutil",
	"internal/goallock", "internal/inode", "internal/statefile", "internal/testkit", "internal/usertext", "node", "simnet", "internal/sim",
}

// A header may declare variables, as in `if err := f(); err != nil`. Any other statement goes on a line of its own.
func TestHeadersOfIfAndSwitchOnlyDeclare(t *testing.T) {
	files := token.NewFileSet()
	check := func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			var header ast.Stmt
			switch node := node.(type) {
			case *ast.IfStmt:
				header = node.Init
			case *ast.SwitchStmt:
				header = node.Init
			}
			if assignment, ok := header.(*ast.AssignStmt); header != nil && (!ok || assignment.Tok != token.DEFINE) {
				t.Errorf("%s: move this statement out of the header", files.Position(header.Pos()))
			}
		}
		return nil
	}
	for _, folder := range checked {
		require.NoError(t, filepath.WalkDir(filepath.Join(root, folder), check))
	}
}
