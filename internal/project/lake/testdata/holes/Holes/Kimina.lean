/- import Nope; sorry -/
module
public import Std

theorem real (a b : Nat) : a ≤ a + b := by sorry
