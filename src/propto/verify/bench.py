"""What the comparisons of related formulas share, so that none evaluates what another has."""

from dataclasses import dataclass, field
from typing import Any

from propto.expr.nodes import Expr
from propto.verify.world import World

_MOST_WORLDS = 200


@dataclass
class Bench:
    too_costly: set[Expr] = field(default_factory=set)
    """Expressions that have run out of work once, and are not tried again."""
    work: dict[Expr, int] = field(default_factory=dict)
    """What each other expression has taken at one point."""
    _worlds: dict[tuple[object, ...], World] = field(default_factory=dict)

    def world(self, sizes: dict[Any, int], **options: Any) -> World:
        key = frozenset(sizes.items()), *options.values()
        if key not in self._worlds:
            if len(self._worlds) == _MOST_WORLDS:
                del self._worlds[next(iter(self._worlds))]
            self._worlds[key] = World(sizes=sizes, **options)
        return self._worlds[key]

    def clear(self) -> None:
        """Forget the worlds, where the formulas to come have other symbols."""
        for world in self._worlds.values():
            world.frame.values.clear()  # at once, since a world and its frame are a cycle
            world.frame.logs.clear()
        self._worlds.clear()
        self.work.clear()
