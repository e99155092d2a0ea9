"""The numerical judge: it knows nothing of the symbolic side."""
