package git

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/qedmesh/qedmesh/internal/fault"
)

const heads = "refs/heads/"

// WithToken returns a Repo that presents the current token, if there is one, to
// the web server at origin, such as "https://github.com", and to no other. The
// token travels in git's environment, so it is on no command line and in no file.
func (r Repo) WithToken(origin string, token func() string) Repo {
	r.origin, r.token = origin, token
	return r
}

func (r Repo) credentials() []string {
	if r.token == nil || r.token() == "" {
		return nil
	}
	// Keep the settings that the user passes in the same way.
	n, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	key := "http." + r.origin + "/.extraHeader"
	header := "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+r.token()))
	return []string{
		// The empty value drops a header already configured, as in a CI job's checkout.
		fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", n),
		fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n+1, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n+1, header),
		fmt.Sprintf("GIT_CONFIG_COUNT=%d", n+2),
	}
}

// DefaultBranch asks a remote, given by name or URL, for its main branch.
func (r Repo) DefaultBranch(ctx context.Context, remote string) (string, error) {
	out, err := r.Run(ctx, "ls-remote", "--symref", "--end-of-options", remote, "HEAD")
	if err != nil {
		return "", err
	}
	first, _, _ := strings.Cut(out, "\t")
	branch, ok := strings.CutPrefix(first, "ref: "+heads)
	if !ok {
		return "", fault.Usagef("%s has no default branch: push one, and point its HEAD at it", Redact(remote))
	}
	return branch, nil
}

// Branches asks a remote for its branches whose names start with prefix.
func (r Repo) Branches(ctx context.Context, remote, prefix string) (map[string]ID, error) {
	out, err := r.Run(ctx, "ls-remote", "--heads", "--end-of-options", remote, heads+prefix+"*")
	if err != nil {
		return nil, err
	}
	branches := map[string]ID{}
	for line := range strings.SplitSeq(out, "\n") {
		if id, name, ok := strings.Cut(line, "\t"+heads); ok && strings.HasPrefix(name, prefix) {
			branches[name] = ID(id)
		}
	}
	return branches, nil
}

// Push points a remote's branch at commit, or deletes it if commit is empty,
// provided that the branch is now at expected (empty: absent) or already there.
func (r Repo) Push(ctx context.Context, remote, branch string, commit, expected ID) error {
	if err := r.checkBranch(ctx, branch); err != nil {
		return err
	}
	_, err := r.Run(ctx, "push", "--quiet", "--no-follow-tags", "--recurse-submodules=no",
		"--force-with-lease="+heads+branch+":"+string(expected), "--end-of-options", remote, string(commit)+":"+heads+branch)
	if err != nil && strings.Contains(err.Error(), workflowRefusal) {
		return fmt.Errorf("%w: upstream's workflows differ from the fork's, so run `gh auth refresh -s workflow`, or sync the fork on GitHub", err)
	}
	return err
}

func (r Repo) checkBranch(ctx context.Context, branch string) error {
	_, err := r.Run(ctx, "check-ref-format", heads+branch)
	if exitedWith(err, 1) {
		return fault.Usagef("%q is not a valid branch name", branch)
	}
	return err
}
