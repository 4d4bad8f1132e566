import Mathlib.Tactics
