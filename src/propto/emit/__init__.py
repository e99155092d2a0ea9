"""Derivations as documents and as NumPy modules."""
