"""The inner loops of a search, written once as plain loops over arrays, which Numba compiles.

`kernel.py` has the rules for writing one, and `compiling.py` decides when they are compiled.
"""
