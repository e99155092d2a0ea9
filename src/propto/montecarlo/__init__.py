"""One sequential betting test, and the features that it bets on. NumPy and SciPy only."""
