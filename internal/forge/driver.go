package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node/outbox"
)

// pushTimeout ends a push to a server that has stopped answering.
const pushTimeout = 5 * time.Minute

// Workspace is what the driver needs of the node around it.
type Workspace struct {
	// Clone holds upstream's commits and ours. Its working tree is not touched.
	Clone git.Repo
	// At fetches upstream, moves the node's checkout to its head, and keeps it there while work runs.
	At func(ctx context.Context, work func(head git.ID) error) error
	// Fill is the Fill of the checkout's pool.
	Fill func(ctx context.Context, proofs []project.Proof) (project.Patch, error)
	// Source returns a stored proof.
	Source func(name crdt.Hash) ([]byte, error)
	// BeforeLook, if set, is called before each look at the pull requests, which fails if it does.
	BeforeLook func(ctx context.Context) error
	// Rules, if set, is called within At, and returns those of upstream's head.
	Rules func() (Rules, error)
}

// Driver makes an outbox's calls, one at a time. It decides nothing.
type Driver struct {
	site       *Site
	convention Convention
	workspace  Workspace
	github     *gitHub // nil for a remote that only has branches
	branches   map[branchAt]outbox.Pull
}

// NewDriver checks that the user can submit from this clone.
func NewDriver(ctx context.Context, site *Site, convention Convention, workspace Workspace) (*Driver, error) {
	if workspace.BeforeLook == nil {
		workspace.BeforeLook = func(context.Context) error { return nil }
	}
	if workspace.Rules == nil {
		workspace.Rules = func() (Rules, error) { return Rules{}, nil }
	}
	d := &Driver{site: site, convention: convention, workspace: workspace}
	d.workspace.Clone = site.Authorize(workspace.Clone)
	if site.OnGitHub() {
		if err := site.checkAccess(ctx); err != nil {
			return nil, err
		}
		account, err := site.Account(ctx)
		if err != nil {
			return nil, err
		}
		d.github = &gitHub{site: site, account: account, convention: convention, closed: map[int]listedPull{}}
	}
	usual, err := defaultAuthor(ctx, workspace.Clone, site)
	author := &d.convention.Author
	author.Name, author.Email = cmp.Or(author.Name, usual.Name), cmp.Or(author.Email, usual.Email)
	return d, err
}

func defaultAuthor(ctx context.Context, clone git.Repo, site *Site) (git.Person, error) {
	if site.OnGitHub() {
		account, err := site.Account(ctx)
		return account.Person(), err
	}
	name, nameErr := clone.Config(ctx, "user.name")
	email, emailErr := clone.Config(ctx, "user.email")
	return git.Person{Name: cmp.Or(name, "qedmesh"), Email: cmp.Or(email, "qedmesh@localhost")}, errors.Join(nameErr, emailErr)
}

// Config returns the settings of an outbox that suits this site.
func (d *Driver) Config(poll time.Duration) outbox.Config {
	limits := d.limits(Rules{})
	return outbox.Config{Caps: limits.Caps, GroupSize: limits.GroupSize, RepairsSize: limits.RepairsSize, Poll: poll, BranchesOnly: d.github == nil}
}

// limits returns the convention's, or those that upstream's rules put in their place.
func (d *Driver) limits(rules Rules) outbox.Limits {
	caps := d.convention.Caps
	caps.Own, caps.Open = *cmp.Or(rules.MaxOpen, &caps.Own), *cmp.Or(rules.MaxOpenTotal, &caps.Open)
	if d.github == nil {
		caps.Runs = -1
	}
	if limit := d.convention.MaxQueued; limit > 0 && d.site.pushesUpstream() && (caps.Own < 0 || caps.Own > limit) {
		caps.Own = limit
	}
	size := d.convention.GroupSize
	if size > 1 { // otherwise the convention has no form for several proofs
		size = *cmp.Or(rules.MaxProofs, &size)
	}
	return outbox.Limits{Caps: caps, GroupSize: size, Reductions: rules.Reduced, RepairsSize: *cmp.Or(rules.MaxProofs, new(maxMarked))}
}

// Do makes one call.
func (d *Driver) Do(ctx context.Context, call outbox.Call) outbox.Result {
	result, err := d.do(ctx, call)
	if err == nil {
		return result
	}
	failure := failureOf(err)
	if d.github != nil {
		// A server's words are repeated in the message, and might echo the token.
		if token := d.site.server.secret(); token != "" {
			failure.Message = strings.ReplaceAll(failure.Message, token, "***")
		}
		if failure.Denied {
			d.site.server.signIn(ctx) // the user may have signed in to gh again
		}
	}
	return outbox.Result{Failure: &failure}
}

func (d *Driver) do(ctx context.Context, call outbox.Call) (result outbox.Result, err error) {
	entry := call.Entry
	switch {
	case call.Kind == outbox.Look:
		result.View, err = d.look(ctx, call)
	case call.Kind == outbox.Build:
		result.Built, err = d.build(ctx, call.Proofs)
	case call.Kind == outbox.Push:
		err = d.move(ctx, entry, git.ID(entry.Commit()))
	case call.Kind == outbox.Delete, call.Kind == outbox.Close && d.github == nil:
		err = d.move(ctx, entry, "")
		if errors.Is(err, errNotOurs) {
			err = nil
		}
	case d.github == nil: // the pushed branch is all there is
	case call.Kind == outbox.Create:
		result.Created, err = d.github.create(ctx, entry)
	case call.Kind == outbox.Edit:
		err = d.github.edit(ctx, entry)
	case call.Kind == outbox.Close:
		err = d.github.close(ctx, entry)
	case call.Kind == outbox.Inspect:
		result.Inspection, err = d.github.inspect(ctx, entry)
	}
	return result, err
}

// look reads upstream's pull requests and then its head, so that one which merges
// in between shows in one or the other.
func (d *Driver) look(ctx context.Context, call outbox.Call) (view outbox.View, err error) {
	if err := d.workspace.BeforeLook(ctx); err != nil {
		return view, err
	}
	clone := d.workspace.Clone
	if d.github != nil {
		view, err = d.github.look(ctx, call)
		if err != nil {
			return view, err
		}
	}
	queued, err := d.queuedBranches(ctx, view.Pulls, call.Entries)
	if err != nil {
		return view, err
	}
	view.Pulls = append(view.Pulls, queued...)
	err = d.workspace.At(ctx, func(head git.ID) error {
		rules, err := d.workspace.Rules()
		if err != nil {
			return err
		}
		view.Limits = new(d.limits(rules))
		view.Head, view.Drift = string(head), map[string]outbox.Drift{}
		for _, entry := range call.Entries {
			if entry.Phase != outbox.Declined {
				view.Drift[entry.Branch] = d.drift(ctx, entry, head)
			}
		}
		if d.github != nil {
			return ctx.Err()
		}
		proposed, err := d.proposedBranches(ctx, clone, head)
		view.Pulls = append(view.Pulls, proposed...)
		return cmp.Or(err, ctx.Err())
	})
	return view, err
}

// drift reports whether the entry's commit still merges with head. Any failure of git, as when the commit has been pruned,
// counts as a conflict, so that it is built again.
func (d *Driver) drift(ctx context.Context, entry outbox.Entry, head git.ID) outbox.Drift {
	if entry.Pushed && entry.Base == string(head) {
		return outbox.Clear
	}
	touched, err := d.workspace.Clone.Fits(ctx, git.ID(entry.Commit()), head)
	switch {
	case err != nil:
		return outbox.Conflicting
	case touched:
		return outbox.Touched
	}
	return outbox.Clear
}

func (d *Driver) build(ctx context.Context, offered []outbox.Proof) (built outbox.Built, err error) {
	proofs := make([]project.Proof, len(offered))
	carriedAs := map[crdt.Task]crdt.Task{} // the outbox has a name of its own for a reduction
	for i, proof := range offered {
		source, err := d.workspace.Source(proof.Source)
		if err != nil {
			return built, fmt.Errorf("read the proof of %s: %w", proof.Goal.Task, err)
		}
		goal, reduced := proof.Reduces()
		carriedAs[goal.Task] = proof.Goal.Task
		proofs[i] = project.Proof{Goal: goal, Reduced: reduced, Source: source, Agent: proof.Agent, Lane: proof.Lane, Spent: proof.Spent, Retries: proof.Retries}
		proofs[i].Repair = proof.File == outbox.Repairs
	}
	err = d.workspace.At(ctx, func(head git.ID) error {
		patch, err := d.workspace.Fill(ctx, proofs)
		if err != nil {
			return fmt.Errorf("build the proofs for %s: %w", offered[0].File, err)
		}
		built = outbox.Built{Base: string(head), LeftOut: map[crdt.Task]string{}}
		for _, task := range patch.Filled {
			built.Filled = append(built.Filled, cmp.Or(carriedAs[task], task))
		}
		for _, omission := range patch.LeftOut {
			built.LeftOut[cmp.Or(carriedAs[omission.Task], omission.Task)] = omission.Reason
		}
		if len(patch.Filled) == 0 {
			return nil
		}
		var filled []project.Proof
		var marked []outbox.Proof // the same, as the outbox names them
		for i, proof := range proofs {
			if slices.Contains(patch.Filled, proof.Goal.Task) {
				filled, marked = append(filled, proof), append(marked, offered[i])
			}
		}
		proposal, err := d.convention.Describe(filled)
		if err != nil {
			return err
		}
		rules, err := d.workspace.Rules()
		if err != nil {
			return err
		}
		proposal.markReduced(patch.Reduced)
		proposal.Body += notesSection(patch.Notes) + "\n" + rules.signature(len(patch.Reduced) > 0)
		built.Branch, built.Title, built.Body = proposal.Branch, proposal.Title, markerOf(marked).appendTo(proposal.Body)
		if d.site.pushesUpstream() {
			built.Branch = cmp.Or(proposal.QueueBranch, proposal.Branch)
		}
		body := proposal.Body
		if d.github == nil {
			body = built.Body // there is nowhere else for the marker
		}
		commit, err := d.workspace.Clone.Commit(ctx, head, patch.Edits, d.convention.Author, proposal.Title+"\n\n"+body)
		built.Commit = string(commit)
		return err
	})
	return built, err
}

var errNotOurs = errors.New("it has somebody else's commits")

// move points the entry's branch at commit, or deletes it if commit is empty.
func (d *Driver) move(ctx context.Context, entry outbox.Entry, commit git.ID) error {
	ctx, cancel := context.WithTimeout(ctx, pushTimeout)
	defer cancel()
	branches, err := d.workspace.Clone.Branches(ctx, d.site.Fork, entry.Branch)
	current := branches[entry.Branch]
	switch {
	case err != nil || current == commit:
		return err
	case current != "" && !slices.Contains(entry.Commits, string(current)):
		return fmt.Errorf("update branch %s: %w", entry.Branch, errNotOurs)
	}
	return d.workspace.Clone.Push(ctx, d.site.Fork, entry.Branch, commit, current)
}
