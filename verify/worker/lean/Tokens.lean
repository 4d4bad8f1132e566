import Lean

/-!
Prints the toolchain's tokens, one a line. It is run before the workers are compiled, and is no part of them.
Nothing can escape its names for it, so each is dotted, and no reserved word can take it.
-/

open «Lean» Lean.Meta Lean.Elab Lean.Elab.Term Lean.Elab.Tactic Lean.Elab.Command Lean.Parser

run_meta do (Lean.Parser.getTokenTable (← Lean.getEnv)).values.forM (IO.println ·)
