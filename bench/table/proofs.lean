theorem target (a b : Nat) : a + b = b + a := Nat.add_comm a b
theorem target (a b c : Nat) (h : a ≤ b) (k : b < c) : a < c := by omega
theorem target (n : Nat) : n % 2 = 0 ∨ n % 2 = 1 := by omega
theorem target (n : Nat) (h : n % 6 = 1) : n % 3 = 1 ∧ n % 2 = 1 := by omega
theorem target (a b : Nat) : max a b + min a b = a + b := by omega
theorem target (a b : Nat) (h : b ≤ a) : a - b + b = a := by omega
theorem target (x y : Int) (h : 3 * x + 2 * y = 7) (k : x - y = -1) : x = 1 := by omega
theorem target (x : Int) : 2 * x ≠ 1 := by omega
theorem target (n : Nat) : n / 2 + (n + 1) / 2 = n := by omega
theorem target (x : Int) : x.natAbs = (-x).natAbs := by omega
theorem target (a b : Nat) : (a + b) * (a + b) = a * a + 2 * a * b + b * b := by grind
theorem target (x y : Int) : (x - y) * (x + y) = x ^ 2 - y ^ 2 := by grind
theorem target (x y : Int) : (x + y) ^ 3 = x ^ 3 + 3 * x ^ 2 * y + 3 * x * y ^ 2 + y ^ 3 := by grind
theorem target (a b c d : Int) : (a^2 + b^2) * (c^2 + d^2) = (a*c - b*d)^2 + (a*d + b*c)^2 := by grind
theorem target (f : Nat → Nat) (a b : Nat) (h : a = b) (k : f b = 3) : f a + 1 = 4 := by grind
theorem target (x y : Int) (h : x + y = 5) (k : x * y = 6) : x ^ 2 + y ^ 2 = 13 := by grind
theorem target (p q r : Prop) (h : p → q) (k : q → r) : ¬r → ¬p := by grind
theorem target (a b : Nat) : (if a < b then b else a) ≥ a := by grind
theorem target (l : List Nat) (x : Nat) (h : x ∈ l) : l ≠ [] := by grind
theorem target (x : Rat) (h : 2 * x = 1) : 4 * x = 2 := by grind
theorem target : 2 ^ 10 = 1024 := rfl
theorem target : 123456789 * 987654321 = 121932631112635269 := by decide
theorem target : ∀ n < 20, n * n < 400 := by decide
theorem target : ∀ a b : Fin 4, a + b = b + a := by decide
theorem target : Nat.gcd 1071 462 = 21 := by decide
theorem target : ∀ d < 31, 2 ≤ d → 31 % d ≠ 0 := by decide
theorem target : (List.range 10).sum = 45 := by decide
theorem target : 7 ^ 222 % 100 = 49 := by decide +kernel
theorem target : ∀ a < 12, ∀ b < 12, (a * a + b * b) % 4 ≠ 3 := by decide +kernel
theorem target : ∀ a b c : Bool, (a && (b || c)) = (a && b || a && c) := by decide
theorem target : ∃ n, n * n = 169 := ⟨13, rfl⟩
theorem target : ∃ a b : Nat, a * a + b * b = 25 ∧ 0 < a ∧ a < b := ⟨3, 4, by decide⟩
theorem target (n : Nat) : ∃ m, n < m := ⟨n + 1, Nat.lt_succ_self n⟩
theorem target (n : Nat) : ∃ k, n = 2 * k ∨ n = 2 * k + 1 := ⟨n / 2, by omega⟩
theorem target : ¬ ∀ n : Nat, n < 3 := fun h => absurd (h 3) (by decide)
theorem target (p q : Prop) : p ∧ q ↔ q ∧ p := ⟨fun ⟨a, b⟩ => ⟨b, a⟩, fun ⟨a, b⟩ => ⟨b, a⟩⟩
theorem target (p q : Prop) : ¬(p ∨ q) ↔ ¬p ∧ ¬q := by simp
theorem target (p : Prop) : ¬¬p → p := Classical.byContradiction
theorem target (p q : Prop) : ((p → q) → p) → p := by by_cases h : p <;> simp [h]
theorem target (p : Nat → Prop) (h : ¬∀ n, p n) : ∃ n, ¬p n := by simpa using h
theorem target (p q r : Prop) (h : p ∧ (q ∨ r)) : p ∧ q ∨ p ∧ r := by rcases h with ⟨a, b | b⟩ <;> simp [a, b]
theorem target (r : α → β → Prop) (h : ∃ a, ∀ b, r a b) : ∀ b, ∃ a, r a b := fun b => h.elim fun a k => ⟨a, k b⟩
theorem target (p : Prop) : ¬(p ↔ ¬p) := by simp
theorem target (f : α → β) (g : β → α) (h : ∀ a, g (f a) = a) (a b : α) (k : f a = f b) : a = b := by rw [← h a, k, h]
theorem target (f g : Nat → Nat) (h : ∀ n, f n = g n) : f = g := funext h
theorem target (f : α → β) : f ∘ id = f := rfl
theorem target (l : List α) : l.reverse.reverse = l := by simp
theorem target (l m : List α) : (l ++ m).length = m.length + l.length := by simp [Nat.add_comm]
theorem target (l : List α) (f : α → β) (g : β → γ) : (l.map f).map g = l.map (g ∘ f) := by simp
theorem target (l : List α) (n : Nat) : l.take n ++ l.drop n = l := by simp
theorem target (l : List α) (p : α → Bool) : (l.filter p).length ≤ l.length := List.length_filter_le p l
theorem target (l : List α) : l.foldr List.cons [] = l := by induction l <;> simp [*]
theorem target (l m : List Nat) : (l ++ m).sum = l.sum + m.sum := by induction l <;> simp [*, Nat.add_assoc]
theorem target (n x : Nat) : (List.replicate n x).length = n := by induction n <;> simp_all
theorem target (l : List Nat) : l.dropLast.length ≤ l.length := by fun_induction List.dropLast l <;> simp_all
theorem target (l m : List α) (x : α) : x ∈ l ++ m ↔ x ∈ m ++ l := by simp [or_comm]
theorem target (l : List α) (m : List β) : (l.zip m).length ≤ l.length := by simp; omega
theorem target (l : List α) : l.reverse.Perm l := List.reverse_perm l
theorem target (l : List Nat) (h : ∀ x ∈ l, x = 0) : l.sum = 0 := by induction l <;> simp_all <;> grind
theorem target (l : List α) : l.head? = l.reverse.getLast? := by simp
theorem target (a : Array α) (x : α) : (a.push x).size = a.size + 1 := by simp
theorem target (a : Array α) (x : α) : (a.push x).pop = a := by simp
theorem target (a b : Array α) : (a ++ b).toList = a.toList ++ b.toList := by simp
theorem target (a : Array Nat) (i : Nat) (h : i < a.size) : (a.set i 7)[i]'(by simpa) = 7 := by simp
theorem target (o : Option α) : o.bind some = o := by cases o <;> rfl
theorem target (o : Option α) (f : α → β) : (o.map f).isSome = o.isSome := by cases o <;> simp
theorem target (p : α × β) : p.swap.swap = p := by cases p; rfl
theorem target (s : α ⊕ β) : s.isLeft = !s.isRight := by cases s <;> rfl
theorem target (s t : String) : (s ++ t).length = s.length + t.length := by simp
theorem target : 'a'.toNat + 25 = 'z'.toNat := by decide
theorem target (a b : Bool) : (a ^^ b ^^ b) = a := by cases a <;> cases b <;> rfl
theorem target (x y : BitVec 8) : x &&& y = y &&& x := BitVec.and_comm x y
theorem target (x y : BitVec 16) (h : x < y) : x + 1 ≤ y := by bv_omega
theorem target (x : BitVec 32) : x ^^^ x = 0 := by simp
theorem target (x y : UInt8) : x + y - y = x := by grind
theorem target (i : Fin 5) : i.val * 2 < 10 := by omega
theorem target (n : Nat) : n < 2 ^ n := by induction n <;> omega
theorem target (n : Nat) : 2 * (List.range (n + 1)).sum = n * (n + 1) := by induction n; rfl; rw [List.range_succ]; grind
theorem target (n : Nat) : 4 ^ n % 3 = 1 := by induction n <;> omega
theorem target (n : Nat) : n * (n + 1) % 2 = 0 := by induction n <;> grind
theorem target (n : Nat) : 1 ^ n = 1 := by simp
theorem target (a m n : Nat) : a ^ (m + n) = a ^ n * a ^ m := by rw [Nat.pow_add, Nat.mul_comm]
theorem target (a b c : Nat) : a * (b * c) = c * (b * a) := by ac_rfl
theorem target (a b c : Nat) (h : a ∣ b) (k : b ∣ c) : a ∣ c * 2 := Nat.dvd_trans (Nat.dvd_trans h k) (Nat.dvd_mul_right c 2)
theorem target (a b : Nat) : Nat.gcd a b ∣ a + b := Nat.dvd_add (Nat.gcd_dvd_left a b) (Nat.gcd_dvd_right a b)
theorem target (a b : Nat) (h : a ≤ b) : a * a ≤ b * b := Nat.mul_le_mul h h
theorem target (a b : Nat) (h : a < b) : a + 1 < b + 2 := Nat.lt_of_le_of_lt h (by omega)
theorem target (a b : Nat) (h : (a : Int) < b) : a < b := by exact_mod_cast h
theorem target (a b : Nat) : ((a + b : Nat) : Int) = b + a := by push_cast; omega
theorem target (n : Nat) : (match n with | 0 => 1 | k + 1 => k + 1) > 0 := by split <;> omega
theorem target (n : Nat) : n <<< 1 = 2 * n := by simp [Nat.shiftLeft_eq, Nat.mul_comm]
theorem target (x : Int) : 0 ≤ x * x := by rw [← Int.natAbs_mul_self]; omega
theorem target (n : Nat) (h : 10 ∣ n) : 5 ∣ n ∧ 2 ∣ n := by omega
theorem target (a b c : Nat) (h : 100 * a + 10 * b + c = 742) (_ : b < 10) (_ : c < 10) : a + b + c = 13 := by omega
def double : Nat → Nat | 0 => 0 | n + 1 => double n + 2
theorem target (n : Nat) : double n = 2 * n := by induction n <;> simp [double, *] <;> omega
def fact : Nat → Nat | 0 => 1 | n + 1 => (n + 1) * fact n
theorem target (n : Nat) : 0 < fact n := by induction n <;> simp [fact, *]
def fib : Nat → Nat | 0 => 0 | 1 => 1 | n + 2 => fib n + fib (n + 1)
theorem target : fib 20 = 6765 := by decide
def odds : Nat → Nat | 0 => 0 | n + 1 => odds n + 2 * n + 1
theorem target (n : Nat) : odds n = n * n := by induction n <;> grind [odds]
def cubes : Nat → Nat | 0 => 0 | n + 1 => cubes n + (n + 1) ^ 3
theorem target (n : Nat) : 4 * cubes n = (n * (n + 1)) ^ 2 := by induction n <;> grind [cubes]
def onto : List α → List α → List α | [], r => r | x :: l, r => onto l (x :: r)
theorem target (l r : List α) : onto l r = l.reverse ++ r := by induction l generalizing r <;> simp [onto, *]
inductive Tree | leaf | node (left right : Tree)
def Tree.mirror : Tree → Tree | leaf => leaf | node l r => node r.mirror l.mirror
theorem target (t : Tree) : t.mirror.mirror = t := by induction t <;> simp [Tree.mirror, *]
inductive Even : Nat → Prop | zero : Even 0 | step : Even n → Even (n + 2)
theorem target (n : Nat) (h : Even n) : n % 2 = 0 := by induction h <;> omega
structure Point where (x y : Int)
theorem target (p q : Point) (h : p.x = q.x) (k : p.y = q.y) : p = q := by cases p; cases q; simp_all
def halvings (n : Nat) : Nat := if h : n < 2 then 0 else halvings (n / 2) + 1
theorem target (n : Nat) : halvings n ≤ n := by fun_induction halvings n <;> omega
