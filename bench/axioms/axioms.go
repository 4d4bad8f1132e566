// Package axioms reads what `#print axioms` reports.
package axioms

import "regexp"

// Standard matches a report of no axioms but Lean's three.
var Standard = regexp.MustCompile(`does not depend on any axioms|depends on axioms: \[((propext|Classical\.choice|Quot\.sound)[,\s]*)+\]`)
