module

public def concealed : Nat := 7

@[expose] public def exposed : Nat := 7
