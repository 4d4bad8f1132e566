package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/internal/model/ledger"
	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/node/route"
)

// engine is a way to reach a model.
type engine interface {
	// ask makes one call. With an error, the reply still tells what the call used.
	ask(ctx context.Context, prompt string, mostTokens int) (reply, error)
	// check spends nothing.
	check(ctx context.Context) (string, error)
}

type reply struct {
	text     string
	model    string // empty if it is not reported
	tokens   int    // of prompt and reply together; likewise zero
	cutShort bool
	unsent   bool // the call never reached anything that could count it
}

const (
	// chatOverhead covers the tokens that a server's template puts around a prompt.
	chatOverhead = 200
	// leastReply is the shortest limit on a reply that is still worth a call.
	leastReply = 2000
	// bytesPerToken serves where a model reports no count. Lean is denser than English.
	bytesPerToken = 3
)

// fullCall is what a call sets aside from the caps. No token is shorter than a byte, and each
// request may read the prompt and the replies before it.
func (s Spec) fullCall(promptBytes int) ledger.Amount {
	overhead, requests := chatOverhead, 1
	if program := providers[s.Provider].dialect; program != nil {
		overhead, requests = program.overhead, 1+program.furtherRequests
	}
	replies := requests * (requests + 1) / 2
	return ledger.Amount{Calls: 1, Tokens: requests*(overhead+promptBytes) + replies*s.Reply, Time: s.Timeout}
}

// leastCall is what a call can do with, at the end of a day's caps. Only a server
// can be held to a shorter reply.
func (s Spec) leastCall(promptBytes int) ledger.Amount {
	s.Timeout /= 2
	if s.URL != nil {
		s.Reply = min(s.Reply, leastReply)
	}
	return s.fullCall(promptBytes)
}

// call pays for one call and makes it. Its errors hold no key.
func (l *Lane) call(ctx context.Context, prompt string, mostTokens int) (reply, error) {
	spec := l.spec
	spec.Reply = mostTokens
	least, full := spec.leastCall(len(prompt)), spec.fullCall(len(prompt))
	if least.Tokens > spec.Daily.Tokens {
		return reply{}, fmt.Errorf("%w: one call would need more than tokens=%d", route.ErrUnsuited, spec.Daily.Tokens)
	}
	reserved, err := l.account.Reserve(ctx, least, full)
	if err != nil {
		return reply{}, cmp.Or(ctx.Err(), ledgerFailure(err))
	}

	started := time.Now()
	limited, cancel := context.WithTimeout(ctx, reserved.Time)
	defer cancel()
	said, err := l.engine.ask(limited, prompt, mostTokens-(full.Tokens-reserved.Tokens))
	used := ledger.Amount{Calls: 1, Tokens: said.tokens, Time: time.Since(started)}
	if err != nil && limited.Err() != nil && faultOf(err) != route.Breach {
		err = failure(route.Unknown, "no reply came within %s; if the model needs longer, raise timeout=", usertext.Duration(reserved.Time.Round(time.Millisecond)))
	}
	switch {
	case said.unsent:
		used = ledger.Amount{}
	case said.tokens > 0:
	case said.cutShort || faultOf(err) == route.Unknown || faultOf(err) == route.Breach:
		used.Tokens = reserved.Tokens
	case err == nil:
		used.Tokens = (len(prompt) + len(said.text)) / bytesPerToken
	}
	l.count(said.tokens)
	_ = reserved.Settle(used) // if it fails, the whole reservation stands, and the next one tells why

	if err == nil {
		err = said.flaw(reserved.Tokens < full.Tokens)
	}
	if faultOf(err) != route.Breach && ctx.Err() != nil {
		return said, ctx.Err()
	}
	return said, l.secrets.hide(err)
}

// flaw says why a reply, though it came, was no fair try at the goal.
func (r reply) flaw(rationed bool) error {
	const longestNotice = 600
	text := strings.TrimSpace(r.text)
	switch {
	case r.cutShort && rationed:
		return failure(route.Quota, "the reply was cut off by what was left of today's tokens=")
	case r.cutShort:
		return nil
	case text == "":
		return failure(route.Transport, "the model replied with nothing")
	case len(text) <= longestNotice && !strings.Contains(text, "```"):
		// A wrapper may pass an error on as if it were the answer. But so may a model
		// that a peer's lesson has put up to it, which must not set the lane's rest.
		return recognize(retryAdvice.ReplaceAllString(text, "try again later"))
	}
	return nil
}

func ledgerFailure(err error) error {
	const lookAgain = 15 * time.Minute
	if spent, ok := errors.AsType[*ledger.Exhausted](err); ok {
		rest := time.Until(spent.Until)
		if spent.Spent.Calls < spent.Limit.Calls { // another node's call may yet give back what it set aside
			rest = min(rest, lookAgain)
		}
		return &route.Error{
			Fault: route.Quota, RetryAfter: rest,
			Err: fmt.Errorf("%w; raise calls=, tokens= or time= in --model, or wait for 00:00 UTC", spent),
		}
	}
	return &route.Error{Fault: route.Environment, Err: err}
}
