module
import Mathlib.Tactic.Linarith

theorem by_ring : hidden 1 = 1 := sorry
theorem by_field_simp : hidden 2 = 2 := sorry
theorem by_norm_num : hidden 3 = 3 := sorry
theorem by_linarith : hidden 4 ≤ 4 := sorry
theorem by_nlinarith : hidden 5 ≤ 5 := sorry
theorem by_positivity : 0 < hidden 6 := sorry
theorem by_gcongr : hidden 7 ≤ 7 := sorry
theorem by_aesop : hidden 8 = 8 := sorry
