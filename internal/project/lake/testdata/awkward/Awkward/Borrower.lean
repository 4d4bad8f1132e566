import Awkward.Lender

theorem byTactic : 1 = 1 := by later

theorem byTerm : 1 = 1 := gap%

def idle : Gauge := { level := 1 }

def three := bounded 3

def dial : Dial := { level := 1 }
