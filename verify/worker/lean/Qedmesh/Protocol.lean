import Lean

/-!
The line protocol between Go and a worker.

Go writes `{"id", "op", "body"}`, and the worker answers `{"id", "ok"}` or `{"id", "error"}`. The line
`cancel` asks the running request to stop. Go owns every deadline, and kills a worker that goes on.
-/

open Lean

namespace Qedmesh

/-- Answers the request `op`. It should give up soon after the token is set. -/
abbrev Handler := (op : String) → (body : Json) → IO.CancelToken → IO Json

/-- Fails the current request with a message for the user. -/
def fail (message : String) : IO α := throw (.userError message)

/-- Decodes a request's body, runs `answer` on it, and encodes the result. -/
def respond [FromJson α] [ToJson β] (body : Json) (answer : α → IO β) : IO Json := do
  return toJson (← answer (← IO.ofExcept (fromJson? body)))

private structure Request where
  id : Nat
  op : String
  body : Json
  deriving FromJson

/-- Answers requests until Go closes the input. -/
def serve (handle : Handler) : IO Unit := do
  let input ← IO.getStdin
  let output ← IO.getStdout
  let mut cancel ← IO.CancelToken.new
  repeat
    let line ← input.getLine
    if line.isEmpty then break
    if line == "cancel\n" then
      cancel.set
      continue
    let request : Request ← IO.ofExcept (Json.parse line >>= fromJson?)
    cancel ← IO.CancelToken.new
    -- The kernel counts heartbeats by thread, and only a new task starts from zero.
    discard <| IO.asTask do
      let result ← match ← (handle request.op request.body cancel).toBaseIO with
        | .ok value => pure ("ok", value)
        | .error error => pure ("error", toJson (toString error))
      -- The first line break ends whatever else was printed.
      output.putStr s!"\nqedmesh {(Json.mkObj [("id", toJson request.id), result]).compress}\n"
      output.flush

end Qedmesh
