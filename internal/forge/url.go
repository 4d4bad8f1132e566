package forge

import (
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/qedmesh/qedmesh/internal/forge/git"
)

// repoName is a repository on GitHub.
type repoName struct{ owner, name string }

func (r repoName) String() string { return r.owner + "/" + r.name }

var repoNamePattern = regexp.MustCompile(`^(\w[\w-]*)/(\.?[\w-][\w.-]*?)(?:\.git)?/?$`)

func parseRepoName(text string) (repoName, bool) {
	match := repoNamePattern.FindStringSubmatch(text)
	if match == nil {
		return repoName{}, false
	}
	return repoName{match[1], match[2]}, true
}

// splitRemote returns the host of a remote's URL, with its port if it is a web
// URL, and the path after it. A local path has no host.
func splitRemote(remote string) (host, path string) {
	if strings.Contains(remote, "://") {
		parsed, err := url.Parse(remote)
		if err != nil {
			return "", remote
		}
		host = parsed.Hostname()
		if strings.HasPrefix(parsed.Scheme, "http") {
			host = parsed.Host
		}
		return strings.ToLower(host), strings.TrimPrefix(parsed.Path, "/")
	}
	if host, path, scp := strings.Cut(remote, ":"); scp && !strings.Contains(host, "/") {
		return strings.ToLower(host[strings.LastIndex(host, "@")+1:]), strings.TrimPrefix(path, "/")
	}
	return "", remote
}

// absoluteRemote makes a relative path absolute, so that it works from any checkout.
func absoluteRemote(clone git.Repo, remote string) string {
	if strings.Contains(remote, ":") || filepath.IsAbs(remote) {
		return remote
	}
	return filepath.Join(clone.Dir, remote)
}

// repoAt returns the repository on this server that a remote's URL names.
func (s *server) repoAt(remote string) (repoName, bool) {
	host, path := splitRemote(remote)
	// GitHub also answers at these, and "github.com-work" is the usual ssh alias for a second account.
	alias, aliased := strings.CutPrefix(host, s.host+"-")
	if host == s.host || host == "www."+s.host || host == "ssh."+s.host || aliased && !strings.Contains(alias, ".") {
		return parseRepoName(path)
	}
	return repoName{}, false
}

// urlBeside returns the URL of a repository, reached in the same way as remote
// if that is on this server, so that a user of ssh stays one.
func (s *server) urlBeside(remote string, repo repoName) string {
	if name, here := s.repoAt(remote); here {
		if start := strings.LastIndex(remote, name.String()); start >= 0 {
			return remote[:start] + repo.String() + ".git"
		}
	}
	return s.web + "/" + repo.String() + ".git"
}
