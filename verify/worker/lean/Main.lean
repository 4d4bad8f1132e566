import Qedmesh.Judge

import Qedmesh.Check

import Qedmesh.Goals

import Qedmesh.Parts.Arithmetic
import Qedmesh.Parts.Counterexamples
import Qedmesh.Parts.Theories

import Qedmesh.Parts.Descriptions
import Qedmesh.Parts.Ranking
import Qedmesh.Parts.Search

import Qedmesh.Parts.Feedback
import Qedmesh.Parts.Glossary
import Qedmesh.Parts.Learning
import Qedmesh.Parts.Notes
import Qedmesh.Parts.Obstacles
import Qedmesh.Parts.Relevance
import Qedmesh.Parts.Skimming
import Qedmesh.Parts.Style

/-!
A worker. Its first request, `import`, makes it an elaborator or a judge for good.

Each module under `Parts` is optional: it registers itself when the program starts, and only this file imports it.
Go leaves out one that the toolchain refuses.

Go compiles each paragraph of the imports above as one file, with the modules that it is the first to need.
-/

open Lean Qedmesh

/-- The body of `import`. -/
structure ImportRequest where
  judge : Bool
  header : ModuleHeader
  importArts : NameMap ImportArtifacts
  dynlibs : Array System.FilePath
  /-- As Lake wrote them. Their type depends on the version of Lean. -/
  plugins : Json
  /-- The project's own axioms, which a proof may rest on. -/
  axioms : Array Name
  deriving FromJson

/-- Sees what `lean` would see in the file, and runs the imports' code as `lean` would. -/
unsafe def startElaborator (request : ImportRequest) : IO Handler := do
  enableInitializersExecution
  request.dynlibs.forM loadDynlib
  let plugins ← IO.ofExcept (fromJson? request.plugins)
  let base ← importModules request.header.imports {} (plugins := plugins) (arts := request.importArts)
    (leakEnv := true) (loadExts := true) (level := if request.header.isModule then .exported else .private)
  let check ← Check.serve base
  let goals ← Goals.serve base
  return fun
    | op@"check-goal" | op@"check-proof" | op@"check-export" | op@"check-accepted" => check op
    | op => goals op

/-- Sees every proof under the imports, and runs none of their code. -/
def startJudge (request : ImportRequest) : IO Handler := do
  Judge.serve (← importModules request.header.imports {} (arts := request.importArts) (leakEnv := true) (level := .private))

unsafe def main : IO Unit := do
  initSearchPath (← findSysroot)
  let role ← IO.mkRef (none : Option Handler)
  serve fun op body cancel => do
    if let some handle := ← role.get then
      return ← handle op body cancel
    respond body fun (request : ImportRequest) => do
      Axioms.named.set request.axioms
      role.set (some (← if request.judge then startJudge request else startElaborator request))
      return true
  -- Returning would wait for a request that is still running.
  IO.Process.forceExit 0
