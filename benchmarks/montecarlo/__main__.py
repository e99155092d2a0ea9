"""python -m benchmarks.montecarlo [alarms] [densities] [power] [slips] [mutants], or all."""

import importlib
import sys

STUDIES = ("alarms", "densities", "power", "slips", "mutants")

if set(sys.argv[1:]) - set(STUDIES):
    sys.exit(__doc__)
for name in sys.argv[1:] or STUDIES:
    study = importlib.import_module(f"benchmarks.montecarlo.{name}")
    print(f"\n{study.__doc__}\n")
    study.main()
