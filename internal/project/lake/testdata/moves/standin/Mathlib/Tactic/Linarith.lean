module
public meta import Lean.Elab.Tactic.Basic

/-! Stands in for Mathlib and Aesop. Each tactic proves one fact about a value that its importers
cannot see, by a lemma that library search passes over. -/

public section
open Lean.Elab.Tactic

def hidden (n : Nat) : Nat := n

theorem _ring : hidden 1 = 1 := (rfl)
theorem _field_simp : hidden 2 = 2 := (rfl)
theorem _norm_num : hidden 3 = 3 := (rfl)
theorem _linarith : hidden 4 ≤ 4 := Nat.le_refl _
theorem _nlinarith : hidden 5 ≤ 5 := Nat.le_refl _
theorem _positivity : 0 < hidden 6 := Nat.succ_pos _
theorem _gcongr : hidden 7 ≤ 7 := Nat.le_refl _
theorem _aesop : hidden 8 = 8 := (rfl)

elab "ring" : tactic => do evalTactic (← `(tactic| exact _ring))
elab "field_simp" : tactic => do evalTactic (← `(tactic| exact _field_simp))
elab "norm_num" : tactic => do evalTactic (← `(tactic| exact _norm_num))
elab "linarith" : tactic => do evalTactic (← `(tactic| exact _linarith))
elab "nlinarith" : tactic => do evalTactic (← `(tactic| exact _nlinarith))
elab "positivity" : tactic => do evalTactic (← `(tactic| exact _positivity))
elab "gcongr" : tactic => do evalTactic (← `(tactic| exact _gcongr))
elab (name := Aesop.Frontend.Parser.aesopTactic) "aesop" : tactic => do evalTactic (← `(tactic| exact _aesop))
