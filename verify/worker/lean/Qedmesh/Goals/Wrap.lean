/-! Breaks the long lines of a proof. It knows little of Lean's grammar: the parser is asked about each break. -/

namespace Qedmesh.Goals

/-- A space at which a line could end. -/
private structure Break where
  column : Nat
  /-- The lower, the more natural a break is here. -/
  cost : Nat
  inComment : Bool

/-- What it costs to end a line between two words: least before a block, then between the items of a list, and then
after the operator that binds most loosely. -/
private def breakCost (before after : String) : Nat :=
  if before == "by" then 0
  else if after == "by" then 80
  else if ["=>", "<;>", ":=", "in", "from"].contains before || before.endsWith ";" then 5
  else if before.endsWith "," then 10
  else if ["↔", "→", "∧", "∨", "=", "≠", "≤", "<", "≥", ">", "∣"].contains before || ["at", "using", "with"].contains after then 20
  else if ["+", "-"].contains before then 30
  else 50

/-- The gaps from the column `first` to `width`, the best first. Brackets around one, and room left unused, count against it. -/
private def gapsIn (line : String) (first width : Nat) : List Break := Id.run do
  let words := line.splitOn " "
  let mut (gaps, column, depth, inComment) := ((#[] : Array Break), 0, 0, false)
  for (before, after) in words.zip words.tail do
    column := column + before.length
    if column > width then break
    let count (brackets : String) : Nat := before.toList.countP brackets.toList.contains
    depth := depth + count "([{⟨" - count ")]}⟩"
    if column ≥ first && before != "" && before != "·" && !after.startsWith "--" && !before.startsWith "--" then
      inComment := inComment || (line.toList.take column |> String.ofList).contains "--"
      let cost := if inComment then 0 else breakCost before after + 25 * depth
      gaps := gaps.push { column, cost := cost + (width - column) / 2, inComment }
    column := column + 1
  return (gaps.insertionSort (·.cost < ·.cost)).toList

/-- The column at which a line's tactic starts, after any bullets. -/
private def marginOf (line : String) : Nat := (line.toList.takeWhile fun c => c == ' ' || c == '·').length

/-- How many gaps of a line are tried, and how often the parser is asked in all. -/
private def maxGaps : Nat := 6
private def maxQuestions : Nat := 400

/-- A line that is yet to be looked at. -/
private structure Line where
  text : String
  /-- Whether it goes on with a term of the line above, so that its own rest needs no further indentation. -/
  continues : Bool := false

/-- The ways to break a line, the best first, each as the two lines that it makes. -/
private def breaks (line : Line) (first width : Nat) : List (String × Line) :=
  let (characters, margin) := (line.text.toList, marginOf line.text)
  ((gapsIn line.text first width).take maxGaps).flatMap fun { column, inComment, .. } =>
    let (head, rest) := (String.ofList (characters.take column), String.ofList ((characters.drop column).dropWhile (· == ' ')))
    let opensBlock := head.endsWith " by" || head.endsWith " =>"
    -- A statement goes on deeper than its proof will.
    let step := if line.continues then 0 else if !opensBlock && rest.contains ":=" then 4 else 2
    let indents := if inComment then [margin] else [if opensBlock && line.continues then margin - 2 else margin + step, margin + 2, margin + 8]
    (indents.eraseDups.filter (· + 3 < column)).map fun indent =>
      (head, { text := "".pushn ' ' indent ++ (if inComment then "-- " else "") ++ rest, continues := !opensBlock })

/-- Breaks the lines of `text` that are wider than `width`, as far as the result `parsesAlike`. In its file, `before`
precedes it on its first line, and `after` follows it on its last. -/
def wrap (width : Nat) (before text after : String) (parsesAlike : String → Bool) : String := Id.run do
  let join (lines : List String) : String := String.ofList (("\n".intercalate lines).toList.drop before.length)
  let mut done : Array String := #[]
  let mut left : List Line := ((before ++ text).splitOn "\n").map ({ text := · })
  let mut questions := 0
  repeat
    let line :: rest := left | break
    -- No break makes room for a long tail.
    let tail := if rest.isEmpty && 2 * after.length ≤ width then after.length else 0
    let mut chosen := (line.text, rest)
    if line.text.length + tail > width then
      for (head, next) in breaks line (if done.isEmpty then before.length else 0) width do
        if questions ≥ maxQuestions then break
        questions := questions + 1
        if parsesAlike (join (done.toList ++ head :: next.text :: rest.map (·.text))) then
          chosen := (head, next :: rest)
          break
    done := done.push chosen.1
    left := chosen.2
  return if questions == 0 then text else join done.toList

end Qedmesh.Goals
