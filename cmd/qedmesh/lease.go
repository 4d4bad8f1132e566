package main

import (
	"cmp"
	"errors"
	osuser "os/user"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node/anchor"
)

func leaseCommand() *cli.Command {
	return &cli.Command{
		Name:  "lease",
		Usage: "take, keep and look at leases on strict goals",
		Description: "A lease keeps every other person and node off a strict goal. Check in every 48 hours;\n" +
			"no node need be running meanwhile.\n\n" +
			"Examples:\n" +
			"  qedmesh lease acquire Project.Hard:bound\n" +
			"  qedmesh lease renew Project.Hard:bound --note 'the base case is done'\n" +
			"  qedmesh lease release Project.Hard:bound",
		Subcommands: withExamples("lease", map[string]string{
			"acquire": "Project.Hard:bound --note 'by induction on n'",
			"renew":   "Project.Hard:bound --note 'the base case is done'",
			"release": "Project.Hard:bound",
			"salvage": "Project.Hard:bound",
			"inspect": "Project.Hard:bound",
			"list":    "--owner ada",
			"events":  "Project.Hard:bound --json",
		},
			leaseSubcommand(anchor.Acquire, "take a lease, or show the one that you have", ttlFlag(), noteFlag("what you plan"),
				&cli.StringFlag{Name: "deadline", Usage: "end the attempt after `TIME`, however it is renewed", DefaultText: "14 days, or as qedmesh.toml says"},
				&cli.StringFlag{Name: "profile", Value: string(crdt.Person), Usage: "whose time limits apply: `person`, or agent for the far shorter ones of a program"}),
			leaseSubcommand(anchor.Renew, "check in", epochFlag(), ttlFlag(), noteFlag("your progress, or what blocks you"),
				&cli.UintFlag{Name: "generation", Usage: "renew only if the lease is still at generation `N`", DefaultText: "any"}),
			leaseSubcommand(anchor.Release, "give a goal up, or confirm that a lost attempt has stopped", epochFlag(), noteFlag("why")),
			leaseSubcommand(anchor.Salvage, "admit a late result, with its author's credit",
				&cli.StringFlag{Name: "candidate", Usage: "the result's `ID`", DefaultText: "the latest"}),
			&cli.Command{Name: "inspect", ArgsUsage: "GOAL", Usage: "show who holds a goal, its past attempts and its refusals", Flags: reachFlags(), Action: askAnchor(anchor.Inspect)},
			&cli.Command{Name: "list", Usage: "list who has which goal", Action: listLeases, Flags: append(reachFlags(),
				&cli.StringFlag{Name: "owner", Usage: "only those of `NAME`"})},
			&cli.Command{Name: "events", ArgsUsage: "[GOAL]", Usage: "print the audit log", Action: listLeaseEvents, Flags: append(reachFlags(),
				&cli.Uint64Flag{Name: "after", Usage: "only events after this `ID`"})},
			&cli.Command{Name: "key", Usage: "print this node's public key, for roles and for qedmesh.toml", Action: printKey},
		),
	}
}

// leaseSubcommand returns a command that changes the ledger.
func leaseSubcommand(op anchor.Op, usage string, flags ...cli.Flag) *cli.Command {
	return &cli.Command{Name: string(op), ArgsUsage: "GOAL", Usage: usage, Action: askAnchor(op), Flags: append(slices.Concat(flags, reachFlags()),
		&cli.StringFlag{Name: "owner", Usage: "act as `NAME`, under this node's key", DefaultText: "your login name"},
		&cli.Uint64Flag{Name: "request", Usage: "the request's `ID`; repeating one replays its answer", DefaultText: "random"},
	)}
}

// reachFlags returns the flags with which a node that has never run can find the anchor.
func reachFlags() []cli.Flag {
	return append(slices.DeleteFunc(meshFlags(), func(flag cli.Flag) bool {
		return !slices.Contains([]string{"invite", "open-mesh", "no-lan"}, flag.Names()[0])
	}), trustFlag())
}

func ttlFlag() cli.Flag {
	return &cli.StringFlag{Name: "ttl", Usage: "expire unless renewed within `TIME`, such as 90s or 12h; at most the default", DefaultText: "48 hours and 24 of grace, or as qedmesh.toml says"}
}

func epochFlag() cli.Flag {
	return &cli.Uint64Flag{Name: "epoch", Usage: "only if the lease is the one granted at epoch `N`", DefaultText: "your latest"}
}

func noteFlag(about string) cli.Flag {
	return &cli.StringFlag{Name: "note", Usage: "a line of `TEXT` for the log: " + about}
}

func readLeaseRequest(c *cli.Context, op anchor.Op) (request anchor.Request, err error) {
	if c.NArg() != 1 {
		return request, fault.Usagef("%s takes one GOAL; `%s` lists their ids", c.Command.HelpName, nextCommand(c, "goals"))
	}
	task, err := oneGoal(c, c.Args().First())
	if err != nil {
		return request, err
	}
	request = anchor.Request{
		Op: op, ID: anchor.RequestID(c.Uint64("request")), Task: task, Owner: c.String("owner"),
		Epoch: crdt.Epoch(c.Uint64("epoch")), Generation: uint32(c.Uint("generation")),
		Profile: crdt.Profile(c.String("profile")), Note: c.String("note"), Reset: c.Bool("reset"), Resume: op == anchor.Acquire,
	}
	if c.IsSet("epoch") && request.Epoch == 0 {
		return request, fault.Refusedf("no lease has epoch 0")
	}
	request.Owner = cmp.Or(request.Owner, loginName())
	if op == anchor.Salvage {
		request.Profile = crdt.Person
	}
	if text := c.String("candidate"); text != "" {
		request.Candidate = new(crdt.Hash)
		if request.Candidate.UnmarshalText([]byte(text)) != nil {
			return request, fault.Usagef("--candidate takes the id of a proof, as `%s` prints it", nextCommand(c, "lease inspect"))
		}
	}
	request.TTL, err = readLeaseTime(c, "ttl")
	if err == nil {
		request.Deadline, err = readLeaseTime(c, "deadline")
	}
	return request, err
}

// loginName returns the user's login name, or "" if the system knows none.
func loginName() string {
	login, err := osuser.Current()
	if err != nil {
		return ""
	}
	return login.Username
}

func readLeaseTime(c *cli.Context, flag string) (time.Duration, error) {
	if c.String(flag) == "" {
		return 0, nil
	}
	return readDuration(c, flag, time.Second, 0, "90s or 48h")
}

// eachLeasePage makes a request, and shows each page of its answer.
func eachLeasePage(c *cli.Context, request anchor.Request, show func(anchor.Answer) error) error {
	options, err := readOptions(c, readMeshFlags, readTrustFlag)
	if err != nil {
		return err
	}
	return app.Lease(c.Context, options, request, show)
}

func askAnchor(op anchor.Op) cli.ActionFunc {
	return func(c *cli.Context) error {
		request, err := readLeaseRequest(c, op)
		if err != nil {
			return err
		}
		return eachLeasePage(c, request, func(answer anchor.Answer) error {
			return printAnswer(c, op, answer, func() { printLeaseAnswer(c, request, answer) })
		})
	}
}

// printAnswer prints an anchor's answer, and returns its refusal, if any, as an error.
func printAnswer(c *cli.Context, op anchor.Op, answer anchor.Answer, printGranted func()) error {
	if c.Bool("json") {
		return errors.Join(printJSON(reportOf(op, answer)), refusalError(answer, errPrinted))
	}
	if answer.Refusal == "" {
		printGranted()
	}
	return refusalError(answer, errors.New(answer.Reason))
}

// refusalError gives err the exit status of the answer's refusal, and is nil if there is none.
func refusalError(answer anchor.Answer, err error) error {
	switch {
	case answer.Refusal == "":
		return nil
	case answer.Refusal.TryAnother():
		return fault.WithStatus(fault.Infrastructure, err)
	}
	return fault.WithStatus(fault.No, err)
}

func listLeases(c *cli.Context) error {
	holders, caution := []anchor.Status{}, ""
	err := eachLeasePage(c, anchor.Request{Op: anchor.List, Owner: c.String("owner")}, func(page anchor.Answer) error {
		holders, caution = append(holders, page.Holders...), page.Reason
		return refusalError(page, errors.New(page.Reason))
	})
	return printResult(c, holders, err, func() {
		for _, holder := range holders {
			say("%s: %v", holder.Task, holder)
		}
		if len(holders) == 0 {
			say("Nobody has a lease.")
		}
		if caution != "" {
			say("The list may be incomplete: %s.", caution)
		}
	})
}

func listLeaseEvents(c *cli.Context) error {
	task, err := oneGoal(c, c.Args().First())
	if err != nil {
		return err
	}
	events := []anchor.Event{}
	err = eachLeasePage(c, anchor.Request{Op: anchor.Events, After: c.Uint64("after")}, func(page anchor.Answer) error {
		for _, event := range page.Events {
			if task == "" || event.Task == task {
				events = append(events, event)
			}
		}
		return refusalError(page, errors.New(page.Reason))
	})
	return printResult(c, events, err, func() {
		for _, event := range events {
			say("%6d  %v  %-9s  %s  %s  %s", event.ID, event.At, event.Type, event.Task, event.Name, event.Reason)
		}
	})
}

type keyReport struct {
	Key crdt.Key `json:"key"`
}

func printKey(c *cli.Context) error {
	key, err := call(c, daemon.KeyRoute, api.None{})
	return printResult(c, keyReport{key}, err, func() { say("%v", key) })
}
