package sorrydb

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/node"
)

// pythonTime is the layout of Python's isoformat, which never writes Z.
const pythonTime = "2006-01-02T15:04:05-07:00"

// Export lists the sorries of the commit that is checked out. It leaves out files that have changed since.
func (c Checkout) Export(ctx context.Context, now time.Time) (List, error) {
	repo, err := c.repo(ctx)
	if err != nil {
		return List{}, err
	}
	changed, err := c.changedSince(ctx, git.ID(repo.Commit))
	if err != nil {
		return List{}, err
	}
	files, err := c.Project.Files(ctx)
	if err != nil {
		return List{}, err
	}
	list := List{Sorries: []Sorry{}}
	for _, file := range files {
		if file.Problem != "" {
			c.Warn(node.Problem{File: file.Path, Reason: file.Problem}.String())
		}
		switch places := file.Sorries(); {
		case file.Undecided:
			return List{}, fmt.Errorf("%s could not be read to the end, so the list would be incomplete", file.Path)
		case len(places) == 0:
		case changed[file.Path]:
			c.Warn(file.Path + " is left out, since it is not as the last commit has it; commit it to list its sorries")
		default:
			records, err := c.describe(ctx, repo, file.Path, places, now)
			if err != nil {
				return List{}, err
			}
			list.Sorries = append(list.Sorries, records...)
		}
	}
	return list, nil
}

func (c Checkout) repo(ctx context.Context) (Repo, error) {
	commit, err := c.Clone.Resolve(ctx, "HEAD")
	if err != nil {
		return Repo{}, fault.Usagef("a list of sorries names a commit, so commit the project first: %w", err)
	}
	branch, err := c.Clone.Branch(ctx)
	if err != nil {
		return Repo{}, err
	}
	remotes, err := c.Clone.Remotes(ctx)
	remote := c.Clone.Dir
	if names := slices.Sorted(maps.Keys(remotes)); len(names) > 0 {
		remote = cmp.Or(remotes["origin"], remotes[names[0]])
	}
	return Repo{Remote: webURL(remote), Branch: cmp.Or(branch, "HEAD"), Commit: string(commit), LeanVersion: "v" + c.Project.Toolchain().Version}, err
}

// describe makes the records of one file.
func (c Checkout) describe(ctx context.Context, repo Repo, path string, places []lake.Sorry, now time.Time) (records []Sorry, err error) {
	blamed, err := c.blame(ctx, repo.Commit, path, places)
	if err != nil {
		return nil, err
	}
	for _, place := range places {
		record := Sorry{
			Repo:      repo,
			Location:  Location{path, place.Start.Line, place.Start.Column, place.End.Line, place.End.Column},
			DebugInfo: DebugInfo{URL: fmt.Sprintf("%s/blob/%s/%s#L%d", repo.Remote, repo.Commit, path, place.Start.Line)},
			Metadata:  blamed[place.Start.Line],
		}
		record.DebugInfo.Goal, err = place.State(ctx)
		if err != nil {
			return nil, err
		}
		record.Metadata.InclusionDate, record.ID = now.UTC().Format(pythonTime), record.digest()
		records = append(records, record)
	}
	return records, nil
}

// blame returns, by line, who last changed each place and when.
func (c Checkout) blame(ctx context.Context, commit, path string, places []lake.Sorry) (map[int]Metadata, error) {
	args := []string{"blame", "--line-porcelain", "--no-textconv"}
	for _, place := range places {
		args = append(args, fmt.Sprintf("-L%d,%[1]d", place.Start.Line))
	}
	out, err := c.Clone.Run(ctx, append(args, commit, "--", path)...)
	if err != nil {
		return nil, err
	}
	// Each line has a header of "COMMIT OLD-LINE LINE", then "KEY VALUE"s, and then its text after a tab.
	blamed, fields, line := map[int]Metadata{}, map[string]string{}, 0
	for text := range strings.SplitSeq(out, "\n") {
		switch key, value, _ := strings.Cut(text, " "); {
		case line == 0:
			if _, err := fmt.Sscan(value, new(int), &line); err != nil {
				return nil, fmt.Errorf("read git's blame of %s: %w", path, err)
			}
		case strings.HasPrefix(text, "\t"):
			blamed[line], line = authorOf(fields), 0
		default:
			fields[key] = value
		}
	}
	return blamed, nil
}

func authorOf(fields map[string]string) Metadata {
	seconds, _ := strconv.ParseInt(fields["author-time"], 10, 64)
	zone, _ := time.Parse("-0700", fields["author-tz"]) // one that git cannot vouch for counts as UTC
	_, offset := zone.Zone()
	email := sha256.Sum256([]byte(strings.ToLower(strings.Trim(fields["author-mail"], "<> "))))
	return Metadata{
		BlameEmailHash: fmt.Sprintf("%x", email[:6]),
		BlameDate:      time.Unix(seconds, 0).In(time.FixedZone("", offset)).Format(pythonTime),
	}
}
