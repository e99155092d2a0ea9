"""Verdicts on the claims in notes, with blame and repair."""
