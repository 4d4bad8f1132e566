import Main

/-! Prints the names from Lean's own `Lean` library that the workers use, by the module that declares them. -/

open Lean

/-- Whether an author could have written the name, as opposed to Lean on their behalf. -/
def isWritten (env : Environment) (name : Name) : Bool :=
  !name.isInternalDetail && !Meta.isInstanceCore env name && !isAuxRecursor env name && !isNoConfusion env name
    && !Meta.isMatcherCore env name && !isRecCore env name && !name.toString.contains ".inst"
    && !["ctorIdx", "sizeOf_spec", "injEq", "inj", "noConfusionType"].contains name.getString!

run_meta do
  let env ← getEnv
  let moduleOf (name : Name) : Name := (env.getModuleIdxFor? name).elim .anonymous (env.header.moduleNames[·.toNat]!)
  let mut used : NameSet := {}
  for (module, data) in env.header.moduleNames.zip env.header.moduleData do
    if [`Qedmesh, `Main].contains module.getRoot then
      for constant in data.constants do
        used := constant.getUsedConstantsAsSet.foldl (·.insert ·) used
  let names := used.toArray.filter fun name => (moduleOf name).getRoot == `Lean && isWritten env name
  for name in used do
    if Linter.isDeprecated env name then throwError "{name} is deprecated, so a later Lean will lack it"
  for (module, names) in (names.groupByKey (toString <| moduleOf ·)).toArray.qsort (·.1 < ·.1) do
    let shown := (names.map fun name => toString (name.replacePrefix `Lean .anonymous)).qsort (· < ·)
    IO.println s!"{module}: {" ".intercalate shown.toList}"
