package prooftext

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/qedmesh/qedmesh/verify/worker"
)

func TestApplyChangesOnlyTheSplices(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		piece := rapid.Custom(func(t *rapid.T) string {
			return strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"a", "é", " ", "\n", "\r\n"})).Draw(t, "piece"), "")
		})
		pieces := rapid.SliceOfN(piece, 1, 5).Draw(t, "pieces")
		pieces[0] = rapid.SampledFrom([]string{"", ByteOrderMark}).Draw(t, "mark") + pieces[0]
		raw := strings.Join(pieces, "sorry")
		var splices []Splice
		for i := 1; i < len(pieces); i++ {
			start := len(worker.Normalize(strings.Join(pieces[:i], "sorry")))
			splices = append(splices, Splice{Start: start, Stop: start + len("sorry"), Text: "omega"})
		}
		require.Equal(t, strings.Join(pieces, "omega"), string(Apply([]byte(raw), splices)))
	})
}

func TestRespacingLeavesTheCodeAlone(t *testing.T) {
	const text = "simp [a, b] -- then run_tac x"
	require.True(t, IsRespaced(text, "simp [a,\n  b] -- then\n-- run_tac x"))
	for _, other := range []string{"simp [a, b] -- then\nrun_tac x", "si mp [a, b] -- then run_tac x", "simp [a, b]"} {
		require.False(t, IsRespaced(text, other), other)
	}
}

func FuzzLayouts(f *testing.F) {
	f.Add("theorem t : p := by\n  · ", "  cases n\r\n  all_goals rfl -- done\n", true, false)
	f.Fuzz(func(t *testing.T, before, source string, crowded, term bool) {
		lines, err := Lines([]byte(source))
		if err != nil {
			return
		}
		h := Place{Start: len(before), Stop: len(before) + len("sorry"), Crowded: crowded}
		if term {
			h.Kind = termHole
		}
		for _, layout := range Layouts(before+"sorry", h, lines) {
			require.Empty(t, strings.Trim(before[layout.Start:], " "))
			for _, line := range lines {
				require.Contains(t, layout.Text, strings.TrimLeft(line, " "))
			}
		}
	})
}

func TestARemarkKeepsItsWordInAnyLayout(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "é", "-x", "(b)", "←"}), 1, 8).Draw(t, "words")
		at := rapid.IntRange(0, len(words)-1).Draw(t, "at")
		words[at] = "word"
		laidOut := rapid.SampledFrom([]string{"", "by ", "(by\n  ", "· "}).Draw(t, "opening")
		for _, word := range words {
			laidOut += word + rapid.SampledFrom([]string{" ", "\n    ", "\n  -- "}).Draw(t, "gap")
		}
		source, start := strings.Join(words, " "), strings.Index(laidOut, "word")
		moved := InSource([]Remark{{Span: Span{start, start + len("word")}, Warning: true}}, laidOut, source)[0].Span
		require.Equal(t, "word", source[moved.Start:moved.Stop])
	})
}

func FuzzRemarks(f *testing.F) {
	f.Add("simp [a, b]; rfl", "Try this:\n  [apply] simp only [(a, b)]\n\n`set_option linter.style.show false`", 6, 7, true)
	f.Add("simp at h", "[apply] simp only [a), b] at h", 0, 99, false)
	f.Fuzz(func(t *testing.T, source, message string, start, stop int, warning bool) {
		r := Remark{Span{start, stop}, Span{0, stop}, message, warning}
		for _, revision := range Revisions(source, InSource([]Remark{r, r}, "by "+source, source), nil) {
			for _, edit := range revision.Edits {
				require.True(t, 0 <= edit.Start && edit.Start <= edit.Stop && edit.Stop <= len(source), edit)
			}
		}
	})
}
