"""Symbolic algebra on shaped expressions: it proposes, and `verify` decides."""
