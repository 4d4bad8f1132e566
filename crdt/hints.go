package crdt

import "errors"

// Hint is the statement of a lemma that a search has proved, in the prover's own encoding. It holds no
// text. A search tests it and proves it again before it uses it, so a false one only costs time.
type Hint []byte

// Hints lists the lemmas that an attempt at a goal was the first to prove.
type Hints struct {
	Subject Subject `cbor:"1,keyasint"`
	Lemmas  []Hint  `cbor:"2,keyasint"` // each after those that it uses
}

// Limits on the hints in one record.
const (
	MaxHints     = 48
	MaxHintBytes = 256
)

// Kind implements Body.
func (Hints) Kind() Kind { return KindHints }

func (h Hints) tasks() []Task { return []Task{h.Subject.Task} }

func (h Hints) validate() error {
	for _, lemma := range h.Lemmas {
		if err := checkLength("lemma", len(lemma), MaxHintBytes); err != nil {
			return err
		}
	}
	return errors.Join(h.Subject.Task.validate(), checkLength("list of lemmas", len(h.Lemmas), MaxHints))
}
