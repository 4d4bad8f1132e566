set_option doc.verso true

/-!
```lean +warning
example : 2 = 2 := sorry
```
-/

/--
```lean +warning
theorem sample : 2 = 2 := by sorry
```
-/
def documented := 1

/--
```lean +warning
example : 3 = 3 := sorry
```
-/
theorem real : 4 = 4 := sorry
