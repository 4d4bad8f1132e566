package anchor

import "github.com/qedmesh/qedmesh/crdt"

// pageSize bounds the leases or events in one answer.
const pageSize = 256

func (l *Ledger) inspect(t task, call *Call) *Answer {
	goal := l.catalog.find(call.Task, t)
	if goal == nil && len(t.histories) == 0 {
		return l.checkGoal(goal, t, call)
	}
	answer := &Answer{
		Holders: l.statuses(t.attempts(occupies)),
		Events:  l.log.denialsOn(t.names, l.config.Substrate),
		Story: &Story{
			Task: t.names[0], Aliases: t.names[1:],
			Slots: l.rules.slots(t), Spent: t.spent(goal), Lifetime: l.rules.Attempts,
			Past: l.statuses(t.attempts(func(a *attempt) bool { return !occupies(a) })),
		},
	}
	answer.Reason = describe(answer.Holders)
	if refusal := l.checkOpen(); refusal != nil {
		answer.Reason += "; " + refusal.Reason
	}
	if goal != nil {
		answer.Similar = l.catalog.similar(goal, t)
		if refusal := l.checkGoal(goal, t, call); refusal != nil {
			answer.Reason += "; " + refusal.Reason
		}
	}
	return answer
}

// list pages through the occupied slots in order of task.
func (l *Ledger) list(call *Call) *Answer {
	answer := &Answer{}
	if refusal := l.checkOpen(); refusal != nil {
		answer.Reason = refusal.Reason // the list may lack some
	}
	l.occupied.Ascend(call.Task, func(name crdt.Task) bool {
		answer.More = len(answer.Holders) >= pageSize
		if !answer.More && name != call.Task {
			holders := task{histories: []*history{l.history(name)}}.attempts(func(a *attempt) bool {
				return occupies(a) && (call.Owner == "" || a.Name == call.Owner)
			})
			answer.Holders = append(answer.Holders, l.statuses(holders)...)
		}
		return !answer.More
	})
	return answer
}

// NextPage returns the request for what follows a page that has More.
func (r Request) NextPage(page Answer) Request {
	if len(page.Holders) > 0 {
		r.Task = page.Holders[len(page.Holders)-1].Task
	}
	if len(page.Events) > 0 {
		r.After = page.Events[len(page.Events)-1].ID
	}
	return r
}
