/-! A package that has no lemmas about its definitions. -/

def double (n : Nat) : Nat := n + n
def quadruple (n : Nat) : Nat := double (double n)
