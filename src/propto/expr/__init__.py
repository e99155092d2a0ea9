"""Shaped expressions: nodes, binding, LaTeX and the bridge to SymPy."""
