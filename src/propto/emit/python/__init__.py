"""Standalone NumPy modules: formulas and Gibbs samplers."""
