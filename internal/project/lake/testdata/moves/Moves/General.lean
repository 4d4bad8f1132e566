def total : List Nat → Nat → Nat
  | [], sum => sum
  | x :: xs, sum => total xs (sum + x)

theorem generalizes (xs : List Nat) (sum : Nat) : total xs sum = sum + xs.sum := sorry

def halve : Nat → Nat
  | n + 2 => halve n + 1
  | _ => 0

theorem followsTheFunction (n : Nat) : halve n = n / 2 := sorry

inductive Path (step : α → α → Prop) : α → α → Prop
  | stay : Path step a a
  | go : step a b → Path step b c → Path step a c

theorem inductsOnADerivation (first : Path step a b) (second : Path step b c) : Path step a c := sorry

theorem findsAWitness (f : α → α) (a : α) : ∃ b, Path (· = f ·) b a := sorry

opaque Good : Nat → Prop
opaque Fine : Nat → Prop
class Laws : Prop where
  grow : ∀ n, Good n → Good (2 * n)
  relax : ∀ n, Good n → Fine n

theorem chainsLemmas [Laws] (n : Nat) (h : Good n) : Fine (2 * n) := sorry

theorem citesTheLibrary (a b c : Nat) : Nat.lcm (c * a) (c * b) = c * Nat.lcm a b := sorry

theorem isExtensional (f g : Nat → Nat) : (fun n => max (f n) (g n)) = fun n => max (g n) (f n) := sorry

def Below (n : Nat) : Prop := ∃ k, n + k * k = 1369 + n
def Above (n : Nat) : Prop := ∃ k, 2 * n + k * k = 1369 + 2 * n

theorem below_all (n : Nat) : Below n := by
  unfold Below
  exact ⟨37, Nat.add_comm ..⟩

theorem above_all (n : Nat) : Above n := sorry

theorem introducesImplicits : ∀ {a b : Nat}, Path (· = ·) a b → a = b := sorry
