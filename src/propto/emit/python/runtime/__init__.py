"""Routines that generated modules carry a copy of. They import only NumPy and SciPy."""
