import Qedmesh.Frontend

/-!
Remembers the states after goals' commands, so that a preamble is parsed and elaborated once by each worker. Only a
goal's commands may come here: no proof decides the state that another starts from.
-/

open Lean Elab

namespace Qedmesh

/-- A remembered state, at a place in one file. -/
private structure Point where
  number : Nat
  parser : Parser.ModuleParserState
  command : Command.State

/-- The points of a recent file. Another that starts with the same bytes need not be parsed to find them. -/
private structure Trail where
  text : String
  points : Array Point
  /-- How many of them were found by parsing. -/
  parsed : Nat := 0

private def Trail.last? (trail : Trail) : Option Nat := trail.points.back?.map (·.number)

/-- The points that also hold in `text`, as far as `limit`. As in Lean's editor, a command parses alike if the next
one and the byte after that are the same too. -/
private def Trail.within (trail : Trail) (text : String) (limit : Nat) : Array Point :=
  let same := min limit (trail.text.firstDiffPos text).byteIdx
  (trail.points.takeWhile (·.parser.pos.byteIdx < same)).pop

/-- What a worker remembers. -/
structure Preambles where
  /-- Each state has a number, and is found by the number of the one before it and the command. -/
  private states : PersistentHashMap (Nat × String) (Nat × Command.State) := {}
  private count : Nat := 0
  /-- The latest first. That one is of the file that is being read. -/
  private trails : List Trail := []

namespace Preambles

/-- Past this many states, or four times those of the longest trail, all are forgotten. -/
private def maxStates : Nat := 2048
private def maxTrails : Nat := 16
/-- A trail is kept if it would spare parsing more commands than this. -/
private def fewCommands : Nat := 4

instance : EmptyCollection Preambles := ⟨{ states := {} }⟩

private def intern (preambles : Preambles) (key : Nat × String) (state : Frontend.State) : Point × Preambles :=
  let (number, command) := preambles.states.findD key (preambles.count + 1, state.command)
  ({ number, command, parser := state.parser },
    { preambles with states := preambles.states.insert key (number, command), count := max preambles.count number })

/-- Starts on a file, given the state after its header, and passes over the commands that a recent file began with.
It stays within the first `limit` bytes, and stops before it has `arrived`. -/
def enter (preambles : Preambles) (source : Source) (start : Frontend.State) (limit : Nat) (arrived : Environment → Bool) :
    Frontend.State × Preambles :=
  let trails := (preambles.trails.filter (·.parsed > fewCommands)).take maxTrails
  let longest := trails.foldl (max · ·.points.size) 0
  let preambles : Preambles := if preambles.count > max maxStates (4 * longest) then ∅ else { preambles with trails }
  let (root, preambles) := preambles.intern (0, (toJson (source.module, source.package?, source.options)).compress) start
  let text := start.input.fileMap.source
  let points := preambles.trails.foldl (init := #[root]) fun best trail =>
    if trail.points[0]?.all (·.number != root.number) then best else
      let points := trail.within text limit
      if points.size > best.size then points else best
  let points := points.popWhile (arrived ·.command.env)
  let { parser, command, .. } := points.back?.getD root
  ({ start with parser, command }, { preambles with trails := { text, points } :: preambles.trails })

/-- The same text may parse otherwise in another column. -/
private def keyOf (preambles : Preambles) (state : Frontend.State) (parsed : Frontend.Parsed) : Option (Nat × String) := do
  let column := (state.input.fileMap.toPosition (← parsed.stx.getPos?)).column
  return (← (← preambles.trails.head?).last?, s!"{column} {state.textOf parsed}")

/-- The state after the file's next command, if it is remembered. -/
def after? (preambles : Preambles) (state : Frontend.State) (parsed : Frontend.Parsed) : Option Frontend.State := do
  let (_, command) ← preambles.states.find? (← preambles.keyOf state parsed)
  return { state with parser := parsed.parser, command }

/-- Moves past the file's next command. It and all before it must be a goal's. -/
def advance (preambles : Preambles) (state : Frontend.State) (parsed : Frontend.Parsed) (after : Frontend.State) : Preambles :=
  match preambles.keyOf state parsed with
  | none => preambles
  | some key =>
    let (point, preambles) := preambles.intern key after
    let extend (trail : Trail) : Trail := { trail with points := trail.points.push point, parsed := trail.parsed + 1 }
    { preambles with trails := preambles.trails.modifyHead extend }

end Qedmesh.Preambles
