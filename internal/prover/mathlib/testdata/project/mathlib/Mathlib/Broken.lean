import Mathlib.Tactics

/-! A later Mathlib, in which one tactic does nothing and another is deprecated. -/

open Lean Elab Tactic

elab_rules : tactic | `(tactic| linear_combination $_) => pure ()
elab_rules : tactic | `(tactic| field) => do
  logWarning "`field` has been deprecated"
  evalTactic (← `(tactic| grind))
