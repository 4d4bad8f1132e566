/-! Loops whose invariants the search has to guess. -/

def lastAt (a : Array Int) (e : Int) : Option Nat := go 0 none where
  go (i : Nat) (found : Option Nat) : Option Nat :=
    if i < a.size then go (i + 1) (if a[i]! = e then some i else found) else found

def doubled (a : Array Int) : Array Int := go 0 a where
  go (i : Nat) (b : Array Int) : Array Int := if i < b.size then go (i + 1) (b.set! i (2 * a[i]!)) else b

def hasNegative (a : Array Int) : Bool := Id.run do
  for x in a do
    if x < 0 then return true
  return false

def total (a : Array Int) : Int := Id.run do
  let mut sum : Int := 0
  for i in [0:a.size] do
    sum := sum + a[i]!
  return sum

def holds (a : Array Int) (e : Int) : Bool := go a.size where
  go : Nat → Bool
    | 0 => false
    | k + 1 => a[k]! == e || go k

theorem counter_for_length (a : Array Int) (e : Int) :
    match lastAt a e with
    | none => ∀ k, k < a.size → a[k]! ≠ e
    | some p => p < a.size ∧ a[p]! = e := by sorry
theorem written_entries (a : Array Int) : (doubled a).size = a.size ∧ ∀ i, i < a.size → (doubled a)[i]! = 2 * a[i]! := by sorry
theorem early_return (a : Array Int) : hasNegative a = true ↔ ∃ i, i < a.size ∧ a[i]! < 0 := by sorry
theorem over_a_range (a : Array Int) : total a = a.toList.sum := by sorry
theorem counting_down (a : Array Int) (e : Int) : holds a e = true ↔ ∃ i, i < a.size ∧ a[i]! = e := by sorry
