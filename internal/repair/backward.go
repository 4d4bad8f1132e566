package repair

import (
	"context"
	"strings"
)

// oldOptions switch back to what Lean did before a change. That mends nothing for good, so they come late.
var oldOptions = []string{
	"set_option backward.isDefEq.respectTransparency false in ",
	"set_option backward.defeqAttrib.useBackward true in ",
}

const oldOptionsStart = "set_option backward."

// oldBehaviours run the failing tactic as an older Lean would have.
func oldBehaviours(d draft, f failure) (edits []edit) {
	tactic := f.tactic()
	if tactic == nil || tactic.Kind == "fail" || missingCase.MatchString(f.Message) || unknownName.MatchString(f.Message) || strings.Contains(d.at(tactic.Span), "\n") {
		return nil
	}
	for _, option := range oldOptions {
		if !strings.Contains(d.Text[d.Proof.Start:tactic.Stop], option+"by") && !strings.HasSuffix(d.Text[:tactic.Start], option) {
			edits = append(edits, plain(insert(tactic.Start, option))...)
		}
	}
	return edits
}

// repeatsOldOptions reports whether a repair has set them in more than one place.
func repeatsOldOptions(original, mended draft) bool {
	return strings.Count(mended.Source(), oldOptionsStart) > strings.Count(original.Source(), oldOptionsStart)+1
}

// asOfOld runs the whole proof as an older Lean would have. It returns the draft that has the fewest errors,
// if those are fewer than the author's text has.
func (m *mender) asOfOld(ctx context.Context, original draft) (best draft, helps bool) {
	best = original
	for _, option := range oldOptions {
		next := m.try(ctx, best.edited(insert(best.Proof.Start, option)), span{})
		if next.Parses && len(next.Errors) < len(best.Errors) {
			best, helps = next, true
		}
		if len(best.Errors) == 0 {
			break
		}
	}
	return best, helps
}
