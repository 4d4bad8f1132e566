// Package lists treats short slices as sets that keep their order.
package lists

import "slices"

// AppendNew appends those of the items that the list lacks.
func AppendNew[S ~[]T, T comparable](list S, items ...T) S {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// IsSubset reports whether each of some is among all.
func IsSubset[T comparable](some, all []T) bool {
	return !slices.ContainsFunc(some, func(item T) bool { return !slices.Contains(all, item) })
}
