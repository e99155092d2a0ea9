"""The derived full conditional, to stand beside a claim that has failed."""

from collections.abc import Iterable

from propto.expr.latex import latex
from propto.expr.nodes import Named
from propto.expr.traverse import walk
from propto.families.family import Law
from propto.montecarlo.scales import State
from propto.testing.calling import number_text
from propto.testing.forward import Forward
from propto.testing.layout import flattened, over_plates
from propto.testing.regime import Regime
from propto.verify.limits import Undecided
lazy from propto.derive.conditionals import full_conditional
lazy from propto.derive.results import DerivationError


def derived(regime: Regime, target: str, state: State | None = None) -> list[str]:
    """Lines that give its formula and, for the first point of a state, its parameters."""
    if not isinstance(regime, Forward):
        return []
    try:
        conditional = full_conditional(regime.model, regime.symbols[target])
    except DerivationError:
        return []
    left, law = latex(conditional.left), conditional.law
    if law is None:
        return [rf"derived: \log p({left} \mid \cdot) = {latex(conditional.log_kernel)} + const"]
    names = [x for x in walk(*law.parameters) if isinstance(x, Named)]
    lines = [rf"derived: {left} \mid \cdot \sim {_law(law, map(latex, law.parameters))}"]
    lines += [f"  where {latex(x)} = {latex(x.body)}" for x in names]
    if state is None:
        return lines
    indices = () if conditional.stacked else conditional.variable.indices
    frame = regime.world(state).frame
    try:
        values = [flattened(x, over_plates(x, indices, frame))[0] for x in law.parameters]
    except Undecided:
        return lines
    pairs = zip(law.family.parameters, values, strict=True)
    return [f"derived there: {_law(law, (f'{x}={number_text(y, 10)}' for x, y in pairs))}", *lines]


def _law(law: Law, arguments: Iterable[str]) -> str:
    return f"{law.family.name}({', '.join(arguments)})"
