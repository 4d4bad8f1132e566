package arith

import "math"

const (
	tolerance = 1e-9
	// After this many pivots for each row, the search is given up.
	pivotsPerRow = 20
)

// feasible returns some x ≥ 0 with rows · x = (0, …, 0, 1), or nil. It overwrites the rows.
//
// This is the first phase of the simplex method. Rounding does no harm, since only
// which entries of x are positive is used, and Lean finds the exact ones again. A
// library's solver would want rows of full rank, and could not be cut short.
func feasible(rows [][]float64) []float64 {
	width := len(rows[0])
	// Each row has a basic variable, at first an artificial one. The right-hand side is the last column.
	basic, gain := make([]int, len(rows)), make([]float64, width+1)
	for i := range rows {
		basic[i], rows[i] = -1, append(rows[i], 0)
	}
	rows[len(rows)-1][width] = 1
	for _, row := range rows {
		for j, entry := range row {
			gain[j] += entry
		}
	}
	for pivots := 0; gain[width] > tolerance; pivots++ {
		entering, leaving := choosePivot(rows, basic, gain)
		if leaving < 0 || pivots > pivotsPerRow*len(rows) {
			return nil
		}
		pivotRow, pivot := rows[leaving], rows[leaving][entering]
		for j := range pivotRow {
			pivotRow[j] /= pivot
		}
		for i, row := range append(rows[:len(rows):len(rows)], gain) {
			if factor := row[entering]; i != leaving && factor != 0 {
				for j, entry := range pivotRow {
					row[j] -= factor * entry
				}
			}
		}
		basic[leaving] = entering
	}
	x := make([]float64, width)
	for i, j := range basic {
		if j >= 0 && rows[i][width] > tolerance*tolerance {
			x[j] = rows[i][width]
		}
	}
	return x
}

// choosePivot picks the next pivot by Bland's rule, which never cycles and favours the earlier columns.
func choosePivot(rows [][]float64, basic []int, gain []float64) (entering, leaving int) {
	last := len(gain) - 1
	for entering = range last {
		if gain[entering] <= tolerance {
			continue
		}
		least := math.Inf(1)
		leaving = -1
		for i, row := range rows {
			if row[entering] <= tolerance {
				continue
			}
			ratio := max(row[last], 0) / row[entering]
			if leaving < 0 || ratio < least-tolerance*tolerance || ratio <= least && basic[i] < basic[leaving] {
				least, leaving = ratio, i
			}
		}
		if leaving >= 0 {
			return entering, leaving
		}
	}
	return 0, -1
}
