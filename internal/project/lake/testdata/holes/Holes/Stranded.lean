import Holes.Broken

theorem stranded : True := sorry
