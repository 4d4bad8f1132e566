open Lean in
macro "proof_wanted " name:declId signature:declSig : command => do
  let _ := (name, signature)
  `(section end)

def data : Nat := sorry

theorem metavariable : ∃ n : Nat, n = 5 := by
  apply Exists.intro
  case h => sorry
  case w => exact 5

theorem stopped : True := by
  stop
  exact sorry

proof_wanted wanted (n : Nat) : n + 0 = n

theorem aboutData : data = data := by sorry

def third (n : Nat) : Fin (n + 1) := ⟨n / 3, by sorry⟩

theorem aboutThird : (third 3).val = 1 := by sorry

def countdown (n : Nat) : Nat := if h : n = 0 then 0 else countdown (n - 1)
decreasing_by sorry

theorem aboutCountdown : countdown 0 = 0 := by sorry

theorem inStatement : [1, 2][1]'sorry = 2 := by sorry
