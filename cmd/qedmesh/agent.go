package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
)

// agentFlags returns the flags that say who an agent is, after a command's own.
func agentFlags(own ...cli.Flag) []cli.Flag {
	return append(own,
		agentNameFlag(),
		&cli.StringFlag{Name: "token", Usage: "any `TEXT` that tells this agent's claims from those of others with its name"})
}

func agentNameFlag() cli.Flag {
	return &cli.StringFlag{Name: "as", Usage: "the agent's `NAME`, which its work is credited to"}
}

func peerNotesFlag() cli.Flag {
	return &cli.BoolFlag{Name: "peer-notes", DisableDefaultText: true, Usage: "also show notes written on other nodes, and take parts of their sketches"}
}

func agentOf(c *cli.Context) daemon.Agent {
	return daemon.Agent{Name: c.String("as"), Token: c.String("token")}
}

func takeCommand() *cli.Command {
	return &cli.Command{
		Name:      "take",
		Usage:     "claim a goal, and show what is needed to work on it",
		ArgsUsage: "[GOAL]",
		Description: goalHelp + " Without one, a goal that tactics have failed at goes first.\n" +
			"Any try, search or offer on the goal renews the claim. Exits with 1 if another has the goal, or none is left.\n\n" +
			"Example:\n  qedmesh take --as ada",
		Flags: agentFlags(
			&cli.StringFlag{Name: "hold", Value: "15m", Usage: "let the claim lapse after this `TIME` without a command on the goal"},
			peerNotesFlag()),
		Action: take,
	}
}

func take(c *cli.Context) (err error) {
	if c.NArg() > 1 || c.NArg() == 1 && c.Args().First() == "" {
		return fault.Usagef("take takes one GOAL, or none for the best that is free")
	}
	request := daemon.TakeRequest{Target: target(c.Args().First()), Agent: agentOf(c), PeerNotes: c.Bool("peer-notes")}
	request.Hold, err = readDuration(c, "hold", daemon.MinHold, daemon.MaxHold, "15m")
	if err != nil {
		return err
	}
	ctx, stop := reportingProgress(c)
	taking, err := app.Take(ctx, goalOptions(c), request)
	stop()
	err = printResult(c, taking, err, func() { fmt.Print(taking.Text()) })
	if !taking.Taken {
		return exitWith(fault.No, err)
	}
	return err
}

func offerCommand() *cli.Command {
	return &cli.Command{
		Name:      "offer",
		Usage:     "hand in a proof, a sketch or a disproof",
		ArgsUsage: "GOAL TEXT",
		Description: goalHelp + " TEXT is tactics, a term, or the whole theorem with\n" +
			"its helper lemmas; - reads it from stdin. Tactics close what they can of its `sorry`s, and the rest become goals.\n" +
			"Changes no file: `qedmesh apply` does. Exits with 0 on accept, 1 on reject and 3 on undecided.\n\n" +
			"Example:\n  qedmesh offer reverse_append 'induction xs <;> simp_all' --as ada",
		Flags: agentFlags(
			&cli.BoolFlag{Name: "disproof", DisableDefaultText: true, Usage: "judge TEXT only as a proof of the goal's negation, and show its errors as such"},
			timeoutFlag()),
		Action: handIn,
	}
}

func handIn(c *cli.Context) (err error) {
	if c.NArg() != 2 {
		return fault.Usagef("offer takes a GOAL and one TEXT; put the proof in quotes, or give - to read it from stdin")
	}
	request := daemon.OfferRequest{Target: target(c.Args().First()), Agent: agentOf(c), Disproof: c.Bool("disproof")}
	request.Text, request.Timeout, err = readTactics(c)
	if err != nil {
		return err
	}
	ctx, stop := reportingProgress(c)
	offering, err := app.Offer(ctx, goalOptions(c), request)
	stop()
	return exitWith(verdictStatus[offering.Outcome], printResult(c, offering, err, func() { fmt.Print(offering.Text()) }))
}

func dropCommand() *cli.Command {
	return &cli.Command{
		Name:        "drop",
		Usage:       "give up a goal, with a note for whoever takes it next",
		ArgsUsage:   "GOAL",
		Description: goalHelp + "\n\nExample:\n  qedmesh drop reverse_append --note 'induction on ys leads nowhere'",
		Flags:       agentFlags(&cli.StringFlag{Name: "note", Usage: "leave `TEXT` for the next, on any node; - reads it from stdin"}),
		Action:      drop,
	}
}

func drop(c *cli.Context) (err error) {
	if c.NArg() != 1 {
		return fault.Usagef("drop takes one GOAL; give a note with --note")
	}
	request := daemon.DropRequest{Target: target(c.Args().First()), Agent: agentOf(c)}
	request.Note, err = readText(c.String("note"))
	if err != nil {
		return err
	}
	dropping, err := app.Drop(c.Context, commonOptions(c), request)
	return printResult(c, dropping, err, func() {
		fmt.Print(dropping.Text())
		if request.Note != "" {
			say("The note is kept for whoever takes it next.")
		}
	})
}
