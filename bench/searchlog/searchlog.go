// Package searchlog gives a benchmark of the tactic lane the flags -log and -without, which
// record what its searches did and switch moves off. The command priors reads such logs.
package searchlog

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/qedmesh/qedmesh/bench/must"
	"github.com/qedmesh/qedmesh/internal/prover"
)

// Search is one line of a log.
type Search struct {
	Goal    string       `json:"goal"`
	Without []string     `json:"without,omitempty"` // the rows that were switched off
	Proved  bool         `json:"proved"`
	Tally   prover.Tally `json:"tally"`
}

var (
	path    = flag.String("log", "", "append a line for each search to this file, for the command priors")
	without []string
	writing sync.Mutex
)

func init() {
	flag.Func("without", "switch off this row of the priors; may be repeated", func(row string) error {
		prior, ok := prover.Priors[row]
		if !ok {
			return errors.New("internal/prover/priors.go has no such row")
		}
		prior.Chance, without = 0, append(without, row)
		return nil
	})
}

// Watch returns a context in which the searches of a goal are logged, if -log asks for that.
func Watch(ctx context.Context, goal string) context.Context {
	if *path == "" {
		return ctx
	}
	return prover.WithObserver(ctx, func(proved bool, tally prover.Tally) {
		writing.Lock()
		defer writing.Unlock()
		file := must.Get(os.OpenFile(*path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))
		must.Do(errors.Join(json.NewEncoder(file).Encode(Search{goal, without, proved, tally}), file.Close()))
	})
}

// Read returns the searches of a log.
func Read(log io.Reader) (searches []Search, err error) {
	for decoder := json.NewDecoder(log); decoder.More(); {
		var s Search
		if err := decoder.Decode(&s); err != nil {
			return nil, fmt.Errorf("search %d of the log: %w", len(searches)+1, err)
		}
		searches = append(searches, s)
	}
	return searches, nil
}
