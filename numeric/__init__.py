"""Monte Carlo checks of generated/, against simulators that are written with SciPy alone."""
