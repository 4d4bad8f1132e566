package backpressure

import (
	"cmp"
	"fmt"
	"slices"
)

// Compare puts the item to check first before the other. Overdue items lead,
// oldest first, so that none starves; the rest follow by priority.
func Compare(a, b Item) int {
	byAge, byPriority := cmp.Compare(b.Age, a.Age), cmp.Compare(b.Priority(), a.Priority())
	if max(a.Age, b.Age) >= MaxWait {
		return cmp.Or(byAge, byPriority, cmp.Compare(a.ID, b.ID))
	}
	return cmp.Or(byPriority, byAge, cmp.Compare(a.ID, b.ID))
}

// Fill returns the items to check in one window, in the given order, passing
// over each that no longer fits. An item dearer than the whole window runs
// alone once it is first in line.
func Fill(items []Item, capacity float64, order func(a, b Item) int) ([]Item, error) {
	if err := within("capacity", capacity, 0, largest); err != nil {
		return nil, err
	}
	seen := make(map[uint64]bool, len(items))
	for _, item := range items {
		if err := item.Validate(); err != nil {
			return nil, fmt.Errorf("item %d: %w", item.ID, err)
		}
		if seen[item.ID] {
			return nil, fmt.Errorf("item %d is listed twice", item.ID)
		}
		seen[item.ID] = true
	}
	var chosen []Item
	used := 0.0
	for _, item := range slices.SortedFunc(slices.Values(items), order) {
		if used+item.Cost <= capacity+epsilon || (used == 0 && capacity > 0) {
			chosen = append(chosen, item)
			used += item.Cost
		}
	}
	return chosen, nil
}
