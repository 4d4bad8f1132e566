package progress

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOnlyLongWaitsAreReportedAndEachOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lines := make(chan string, 10)
		r := NewReporter(func(line string) { lines <- line })
		r.Begin("a short one").End()
		one, other := r.Begin("importing"), r.Begin("importing")
		require.Equal(t, "importing: 5s so far", <-lines)
		one.End()
		require.Equal(t, "importing: 25s so far", <-lines)
		other.End()
		<-time.After(time.Hour)
		require.Empty(t, lines)

		var silent *Reporter
		silent.Begin("nothing").End()
	})
}

func TestCountsInOutputGiveAnEstimate(t *testing.T) {
	for format, want := range map[string]string{
		"✔ [%d/8500] Built Mathlib.Order.Basic (2.1s)\n":                    "work: 5s so far, 102 of 8500, about 5 hours left",
		"\rDownloaded: 7 file(s) [attempted %d/402 = 1%%, 90 KB/s]\r":       "work: 5s so far, 102 of 402, about 10 min left",
		"⚠ [%d/8500] Replayed Mathlib.Order.Basic\nwarning: [1/2] Built \n": "work: 5s so far",
	} {
		synctest.Test(t, func(t *testing.T) {
			lines := make(chan string)
			wait := NewReporter(func(line string) { lines <- line }).Begin("work")
			defer wait.End()
			output := wait.Output()
			_, _ = fmt.Fprintf(output, format, 100)
			<-time.After(4 * time.Second)
			for _, b := range fmt.Appendf(nil, format, 102) {
				_, _ = output.Write([]byte{b})
			}
			require.Equal(t, want, <-lines)
		})
	}
}

func FuzzOutput(f *testing.F) {
	f.Add("✔ [1/2] Built A\n✔ [999999999/0] Built B\rDownloaded: [attempted 0/0\n")
	f.Fuzz(func(t *testing.T, text string) {
		wait := NewReporter(func(string) {}).Begin("work")
		wait.End()
		_, _ = wait.Output().Write([]byte(text))
		require.NotContains(t, wait.describe(), "-")
	})
}
