"""The compile layer: the only package that touches Numba's internals, llvmlite or raw addresses.

Other packages import only the modules whose names have no underscore, and those do not import
Numba until something is compiled. docs/compilation.md has the rules.
"""
