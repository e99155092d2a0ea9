"""What all the runs of one document have in common."""

from dataclasses import dataclass, field

from propto.reading.chains import Side
from propto.verify.bench import Bench


@dataclass(frozen=True)
class Shared:
    seed: int
    bench: Bench = field(default_factory=Bench)
    discredited: set[Side] = field(default_factory=set)
    """The sides that have been found wrong, on which no later line is to lean."""
