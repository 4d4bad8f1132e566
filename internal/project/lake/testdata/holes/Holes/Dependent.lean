import Holes.Unfillable

theorem imported : (third 6).val = 2 := by sorry
