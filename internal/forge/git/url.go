package git

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/qedmesh/qedmesh/internal/fault"
)

const (
	userPart = `(?:\w[\w.-]*@)?`
	hostPart = `(?:[A-Za-z0-9][\w.-]*|\[[0-9A-Fa-f:.]+\])`
	pathPart = `[\pL\pN_~/.][\pL\pN_~/.%+@=,-]*`
)

var (
	networkURL = regexp.MustCompile(`^(?:(?:https?://|git://|ssh://` + userPart + `)` + hostPart + `(?::\d+)?/|\w[\w.-]*@` + hostPart + `:)` + pathPart + `$`)
	printable  = regexp.MustCompile(`^\PC+$`)
)

// IsLocal reports whether url names a folder of this machine.
func IsLocal(url string) bool { return filepath.IsAbs(strings.TrimPrefix(url, "file://")) }

// CheckURL accepts a stranger's URL only if git will do no more with it than
// fetch, and a person who reads it sees where from: no helper program, option,
// password or control character.
func CheckURL(url string, mayBeLocal bool) error {
	if networkURL.MatchString(url) || mayBeLocal && IsLocal(url) && printable.MatchString(url) {
		return nil
	}
	return fault.Usagef("%.200q is not a plain https or ssh address of a git repository", Redact(url))
}
