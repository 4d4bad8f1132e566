package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node/anchor"
)

func anchorCommand() *cli.Command {
	return &cli.Command{
		Name:  "anchor",
		Usage: "serve leases on strict goals, so that none is worked on twice",
		Description: "Runs a node that checks proofs and attempts none. Its policy is qedmesh.toml, which it\n" +
			"reads again when that changes, and these flags, which it remembers.\n\n" +
			"Examples:\n" +
			"  qedmesh anchor --listen /ip4/0.0.0.0/tcp/4100 --strict 'Project.Hard:*'\n" +
			"  qedmesh anchor --store 'etcd://10.0.0.1:2379,10.0.0.2:2379?ca=ca.pem&cert=c.pem&key=c.key'",
		Flags: slices.Concat([]cli.Flag{
			&cli.StringSliceFlag{Name: "strict", Usage: "goals whose id matches `GLOB` need a lease; may be repeated"},
			&cli.StringSliceFlag{Name: "alias", Usage: "`NAME=GOAL` makes two names one task; may be repeated"},
			&cli.StringSliceFlag{Name: "competition", Usage: "let two hold `GOAL` at once, or with GOAL=3 three; may be repeated"},
			&cli.StringSliceFlag{Name: "claimer", Usage: "let only the listed keys, `KEY` among them, take leases; may be repeated"},
			&cli.StringSliceFlag{Name: "admin", Usage: "let `KEY` resolve attempts; may be repeated"},
			&cli.IntFlag{Name: "attempts", Usage: "allow `N` attempts in a goal's lifetime", DefaultText: "3"},
			&cli.BoolFlag{Name: "forget", Usage: "drop the flags above, --anchor and --follow, if an earlier run had them and they are not given now", DisableDefaultText: true},
			storeFlag(), trustFlag(),
		}, meshFlags(), followFlags(), dashboardFlags(), logFlags()),
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return listCommands(c)
			}
			options, err := readOptions(c, readMeshFlags, readFollowFlags, readDashboardFlags, readLogFlags, readTrustFlag, readAnchorFlags, resolveGoalFlags)
			if err != nil {
				return err
			}
			return runNode(c, options)
		},
		Subcommands: withExamples("anchor", map[string]string{
			"resolve": "Project.Hard:bound --note 'its machine is gone'",
			"backup":  "../anchor.backup",
			"restore": "../anchor.backup --data ../new-anchor",
		},
			leaseSubcommand(anchor.Resolve, "free a goal whose holder has gone silent",
				&cli.Uint64Flag{Name: "epoch", Usage: "end the lease with epoch `N`, even if it has not run out", DefaultText: "all that have run out"},
				&cli.BoolFlag{Name: "reset", Usage: "also give the goal its lifetime attempts back", DisableDefaultText: true},
				noteFlag("why")),
			&cli.Command{Name: "backup", ArgsUsage: "FILE", Usage: "save the ledger and the anchor's private key", Flags: []cli.Flag{storeFlag()}, Action: backUpAnchor},
			&cli.Command{Name: "restore", ArgsUsage: "FILE", Usage: "ready a data directory to go on from a backup", Flags: []cli.Flag{storeFlag(), yesFlag()}, Action: restoreAnchor},
			&cli.Command{Name: "rotate", Usage: "retire the anchor's key in favour of a new one", Action: rotateAnchor},
			&cli.Command{
				Name: "reopen", Usage: "grant leases again after a restore, a copy or damage, though some may have been forgotten",
				Flags: append(reachFlags(), noteFlag("how you know that none was"), yesFlag()), Action: reopenAnchor,
			},
			&cli.Command{Name: "retire", Usage: "end the anchor for good, and free its strict goals", Flags: []cli.Flag{yesFlag()}, Action: retireAnchor},
		),
	}
}

func storeFlag() cli.Flag {
	return &cli.StringFlag{Name: "store", DefaultText: "the last run's, or badger", Usage: "keep the ledger in `STORE`: badger, or etcd://HOST:PORT,…"}
}

func trustFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "anchor", Usage: "trust the anchor with this `KEY` too, from now on; may be repeated, and \"none\" forgets them"}
}

func readKeys(c *cli.Context, flag string) (keys []crdt.Key, _ error) {
	for _, text := range c.StringSlice(flag) {
		var key crdt.Key
		if err := key.UnmarshalText([]byte(text)); err != nil {
			return nil, fault.Usagef("--%s: %w; `qedmesh lease key` prints a node's", flag, err)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func readTrustFlag(c *cli.Context, options *daemon.Options) (err error) {
	if slices.Equal(c.StringSlice("anchor"), []string{"none"}) {
		options.Anchor.Trust = []crdt.Key{}
		return nil
	}
	options.Anchor.Trust, err = readKeys(c, "anchor")
	return err
}

func readAnchorFlags(c *cli.Context, options *daemon.Options) (err error) {
	if c.IsSet("attempts") && c.Int("attempts") == 0 {
		return fault.Usagef("--attempts takes a number from 1 to %d", anchor.MaxAttempts)
	}
	options.Workers = 1 // for checks
	chosen := &options.Anchor
	chosen.Serve, chosen.Store, chosen.Attempts = true, c.String("store"), c.Int("attempts")
	chosen.Strict, chosen.Aliases, chosen.Competitions = c.StringSlice("strict"), c.StringSlice("alias"), c.StringSlice("competition")
	chosen.Forget = c.Bool("forget")
	if c.IsSet("follow") {
		chosen.Follow = new(c.Bool("follow"))
	}
	chosen.Claimers, err = readKeys(c, "claimer")
	if err == nil {
		chosen.Admins, err = readKeys(c, "admin")
	}
	return err
}

// backupArguments reads the file and the store that backup and restore take.
func backupArguments(c *cli.Context) (options daemon.Options, path string, err error) {
	if c.NArg() != 1 {
		return options, "", fault.Usagef("%s takes one FILE", c.Command.HelpName)
	}
	options = commonOptions(c)
	options.Anchor.Store = c.String("store")
	path, err = filepath.Abs(c.Args().First())
	return options, path, err
}

type fileReport struct {
	File string `json:"file"`
}

func backUpAnchor(c *cli.Context) error {
	options, path, err := backupArguments(c)
	if err == nil {
		_, err = app.Call(c.Context, options, daemon.BackupRoute, path)
	}
	return printResult(c, fileReport{path}, err, func() { say("Saved %s. It holds the anchor's private key, so keep it secret, and out of git.", path) })
}

func restoreAnchor(c *cli.Context) error {
	options, path, err := backupArguments(c)
	if err == nil {
		err = app.Restore(c.Context, options, path, func(replaces bool) error { return confirmRestore(c, replaces) })
	}
	return printResult(c, fileReport{path}, err, func() {
		say("Restored. Make sure that the old anchor is not running, and start this one with `%s`.", nextCommand(c, "anchor"))
		say("It will relearn leases from the mesh, and grant none until any that it forgot has run out, or you run `%s`.", nextCommand(c, "anchor reopen"))
	})
}

// confirmRestore asks before a restore. Without a terminal, --yes is needed only to replace a ledger.
func confirmRestore(c *cli.Context, replaces bool) error {
	if c.Bool("yes") || !replaces && !term.IsTerminal(int(os.Stdin.Fd())) {
		return nil
	}
	if replaces {
		printLine(os.Stderr, "This anchor has a ledger, which may be newer than the backup. It would be set aside, as ledger.replaced-TIME.")
	}
	printLine(os.Stderr, "The old anchor must have stopped for good. What it granted after the backup is relearned only from members.")
	return requireYes(c, "Restore?", "nothing was restored")
}

// requireYes asks a question, unless --yes is given. On a no, it returns an error that starts with otherwise.
func requireYes(c *cli.Context, question, otherwise string) error {
	if c.Bool("yes") {
		return nil
	}
	if agreed, _ := askYesOrNo(c.Context, question); !agreed { // an interrupt is a no
		fmt.Fprintln(os.Stderr)
		return fault.Refusedf("%s; to agree without being asked, pass --yes", otherwise)
	}
	return nil
}

func reopenAnchor(c *cli.Context) error {
	const question = "The anchor relearns a lease when its holder renews it. One that `qedmesh lease list` does not show may be granted to another. Reopen?"
	if err := requireYes(c, question, "the anchor was not reopened"); err != nil {
		return err
	}
	request := anchor.Request{Op: anchor.Reopen, Owner: cmp.Or(loginName(), "operator"), Note: c.String("note")}
	return eachLeasePage(c, request, func(answer anchor.Answer) error {
		return printAnswer(c, request.Op, answer, func() { say("Reopened: %s.", answer.Reason) })
	})
}

func retireAnchor(c *cli.Context) error {
	if err := requireYes(c, "Its leases will exclude nobody, and this cannot be undone. Retire the anchor?", "the anchor was not retired"); err != nil {
		return err
	}
	key, err := call(c, daemon.RetireRoute, api.None{})
	return printResult(c, keyReport{key}, err, func() {
		say("The anchor has retired, and stops if it is running. Remove it and its strict goals from qedmesh.toml.")
		say("Members hear of this from each other. If none was connected, leave `%s` running here until one has been.", nextCommand(c, "run"))
	})
}

func rotateAnchor(c *cli.Context) error {
	key, err := call(c, daemon.RotateRoute, api.None{})
	return printResult(c, keyReport{key}, err, func() {
		say("The anchor's key is now %v.", key)
		say("A running anchor stops: start it again. Then take a new backup, and if qedmesh.toml")
		say("names the old key or its address, replace those.")
	})
}
