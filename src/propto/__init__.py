"""Derive, check and test the algebra of Bayesian statistics."""
