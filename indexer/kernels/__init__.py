"""The inner loops of a search, written once as plain loops over arrays, which Numba compiles.

`kernel.py` has the rules for writing one, `compiling.py` decides when they are compiled, and
`compiled_code.py` compiles them.
"""
