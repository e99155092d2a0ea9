"""A model's Gibbs sampler as a module."""

from __future__ import annotations

import re

from propto.derive.results import Conditional
from propto.emit.python.arrays import CHAIN
from propto.emit.python.inputs import (
    Inputs,
    read_inputs,
    shape_words,
    sizes_in,
    without_unused_sizes,
)
from propto.emit.python.kernels import constraints
from propto.emit.python.laws import shape_text
from propto.emit.python.lowering import Lowering
from propto.emit.python.module import assemble, comment, docstring, indented, listed
from propto.emit.python.plan import Block, Plan, plan_sweep
from propto.emit.python.propriety import check_propriety
from propto.emit.python.requirements import require
from propto.emit.python.scope import Scope
from propto.emit.python.terms import EmitError
from propto.emit.python.updates import Sweep, domain_word
from propto.expr.latex import latex
from propto.expr.nodes import ONE, ZERO, Domain, Expr, Indicator, Symbol
from propto.model.model import Model, ModelError
from propto.model.statements import model_latex

_SETTINGS = (
    "draws: int = 1000",
    "warmup: int = 500",
    "chains: int = 4",
    "rng: int | np.random.Generator | None = None",
    "progress: bool | Callable[[int, int], object] = False",
)


def gibbs_module(model: Model) -> str:
    """Source with `gibbs`, which runs the chains, and `sweep`, which is one transition."""
    try:
        return _module(model)
    except EmitError as error:
        raise ModelError(f"no sampler can be written: {error}") from None


def _module(model: Model) -> str:
    plan, root = plan_sweep(model), Scope()
    unknowns = [x.variable.symbol for x in plan.conditionals]
    data = [x.symbol for x in reversed(model.variables) if x.symbol in model.observed]
    for symbol in unknowns:
        root.declare(symbol, (CHAIN,))
    parts = [part for x in model.variables for part in (x.element, *x.law.parameters)]
    inputs = read_inputs(root, [*data, *model.constants], sizes_in(parts))
    if any(x.domain is Domain.INDEX for x in unknowns) and "first_label" not in inputs.optional:
        inputs.optional["first_label"] = "int"
        inputs.documentation.append("first_label: 0 or 1; labels count from 1 by default.")
    sweep = Sweep(root, plan)
    _check_supports(model, plan, root)
    conditions = check_propriety(plan, root)
    root.lines += ["", *comment("What depends on the data alone is computed once.")]
    start = _starts(plan, root)
    body = [line for update in plan.updates for line in (*sweep.lines(update), "")]
    summary = _summary(model, plan, sweep, conditions)
    definitions = (
        _gibbs(inputs, unknowns, root, {x.symbol for x in model.unknowns if not x.law.family.draw}),
        _sweep(inputs, unknowns, root),
        _transition(inputs, unknowns, root, start, body),
    )
    return assemble(summary, definitions)


def _check_supports(model: Model, plan: Plan, root: Scope) -> None:
    """Those limits that the data and constants settle by themselves."""
    unknowns = {x.symbol for x in model.unknowns}
    tests = [(x, test) for x in model.variables for test in constraints(x)]
    limited = [x for x in plan.conditionals if x.lower and x.upper]
    tests += [(x.variable, Indicator(x.lower or ZERO, "<=", x.upper or ZERO)) for x in limited]
    for variable, test in dict.fromkeys(tests):
        names = [root.code(x).text for x in sorted(test.free_symbols, key=repr) if root.lookup(x)]
        if names and not test.free_symbols & unknowns:
            law = f"{root.code(variable.symbol).text} ~ {variable.law.family.name}"
            need = f"{latex(test.left)} {test.relation} {latex(test.right)}"
            require(test, f"{', '.join(names)}: outside the support, as {law} needs {need}", root)


def _summary(model: Model, plan: Plan, sweep: Sweep, conditions: list[str]) -> str:
    laws = model_latex(model).splitlines()
    updates = [y for x in plan.updates for y in (x, *(x.collapsed if isinstance(x, Block) else ()))]
    sections = {
        "Assumed, since the model does not say:": model.assumptions,
        "Model:": laws,
        "The prior is improper, and the posterior needs:": conditions,
        "One sweep:": list(map(sweep.describe, updates)),
    }
    paragraphs = ["\n".join([title, *indented(rows)]) for title, rows in sections.items() if rows]
    return "\n\n".join(["A Gibbs sampler, written by propto.", *paragraphs])


def _starts(plan: Plan, root: Scope) -> list[str]:
    """Parents first, each inside the limits that the data and the earlier ones set."""
    waiting = {x.variable.symbol for x in plan.conditionals}
    scope, lowering = Scope(root, waiting), Lowering(waiting)
    for found in plan.conditionals:
        symbol, axes = found.variable.symbol, (CHAIN, *found.variable.indices)
        arguments = ["rng", f'"{domain_word(symbol)}"', shape_text(root, axes, symbol.shape)]
        for word, limit in zip(("lower", "upper"), _limits(found, waiting), strict=True):
            if limit is not None and symbol.is_scalar:
                arguments.append(f"{word}={scope.value(lowering(limit)).aligned(axes).text}")
        text = f"starting_value({', '.join(arguments)})"
        text = f"np.intp({text})" if symbol.domain is Domain.INDEX else text
        scope.lines.append(f"{root.code(symbol).text} = {text}")
        waiting.remove(symbol)
    return scope.lines


def _limits(found: Conditional, waiting: set[Symbol]) -> list[Expr | None]:
    symbol = found.variable.symbol
    natural = {Domain.INDEX: (ONE, symbol.levels), Domain.BINARY: (ZERO, ONE)}
    fallbacks = natural.get(symbol.domain, (None, None))
    sides = zip((found.lower, found.upper), found.variable.law.bounds, fallbacks, strict=True)
    return [next((x for x in side if x and not x.free_symbols & waiting), None) for side in sides]


def _passed_on(inputs: Inputs) -> list[str]:
    return [f"{name}={name}" for name in (*inputs.required, *inputs.optional)]


def _result(symbol: Symbol, root: Scope, value: str, improper: bool = False) -> str:
    name = root.code(symbol).text
    check = "integers" if symbol.domain.discrete else "settled" if improper else "finite"
    text = f'{check}("{name}", {value})'
    return f'"{name}": {text}' + (" - (first_label == 0)" if symbol.domain is Domain.INDEX else "")


def _gibbs(inputs: Inputs, unknowns: list[Symbol], root: Scope, improper: set[Symbol]) -> list[str]:
    names = [root.code(x).text for x in unknowns]
    shapes = [", ".join(["chains", "draws", *shape_words(x, root)]) for x in unknowns]
    notes = [
        ", labels from 1 unless first_label is 0" * (x.domain is Domain.INDEX) for x in unknowns
    ]
    text = [
        "Draws from the posterior.",
        "",
        "Args:",
        *indented(inputs.documentation),
        "    draws, warmup, chains: the sweeps kept and discarded in each of so many chains",
        "    rng: a seed or a Generator",
        "    progress: True to report on standard error, or a function of (done, total)",
        "",
        "Returns:",
        *indented(map("{}: shape ({}){}".format, names, shapes, notes)),
    ]
    results = ", ".join(
        _result(x, root, name, x in improper) for x, name in zip(unknowns, names, strict=True)
    )
    arguments = ", ".join(["rng", "chains", "warmup", *_passed_on(inputs)])
    body = [
        docstring("\n".join(text), 4),
        'draws, chains = whole_number("draws", draws, 1), whole_number("chains", chains, 1)',
        'warmup = whole_number("warmup", warmup, 0)',
        "rng = np.random.default_rng(rng)",
        f"sampler = transition({arguments})",
        f"{listed(names)} = run_chains(sampler, rng, draws, warmup, progress)",
        f"return {{{results}}}",
    ]
    signature = ", ".join(["*", *inputs.signature, *_SETTINGS])
    return [f"def gibbs({signature}) -> dict[str, Array]:", *indented(body)]


def _sweep(inputs: Inputs, unknowns: list[Symbol], root: Scope) -> list[str]:
    names = [root.code(x).text for x in unknowns]
    given = [
        f"np.intp([{name}]) + 1 - first_label"
        if x.domain is Domain.INDEX
        else f"np.array([{name}], float)"
        for x, name in zip(unknowns, names, strict=True)
    ]
    results = ", ".join(
        _result(x, root, f"{name}[0]") for x, name in zip(unknowns, names, strict=True)
    )
    body = [
        docstring(
            "One untuned sweep of one chain, as `propto.testing.assert_invariant` takes it.", 4
        ),
        f"step = transition({', '.join(['rng', '1', '0', *_passed_on(inputs)])}).step",
        'with np.errstate(all="ignore"):',
        f"    {listed(names)} = step({', '.join(given)})",
        f"return {{{results}}}",
    ]
    signature = [
        x.replace("first_label: int | None = None", "first_label: int = 0")
        for x in inputs.signature
    ]
    arguments = ["rng: np.random.Generator", "*", *(f"{x}: ArrayLike" for x in names), *signature]
    return [f"def sweep({', '.join(arguments)}) -> dict[str, Array]:", *indented(body)]


def _transition(
    inputs: Inputs, unknowns: list[Symbol], root: Scope, start: list[str], step: list[str]
) -> list[str]:
    names = [root.code(x).text for x in unknowns]
    state = ", ".join(names) if len(names) > 1 else listed(names)
    body = [
        *root.lines,
        "",
        "def start() -> State:",
        *indented([*start, f"return {state}"]),
        "",
        f"def step({', '.join(f'{x}: Array' for x in names)}) -> State:",
        *indented([*step, f"return {state}"]),
        "",
        f"return Sampler({', '.join(['start', 'step', *_replayable(root, step)])})",
    ]
    arguments = ", ".join(
        [
            "rng: np.random.Generator",
            "chains: int",
            "warmup: int",
            *(["*", *inputs.signature] if inputs.signature else []),
        ]
    )
    return [
        f"def transition({arguments}) -> Sampler:",
        *indented([docstring("Functions that start the chains and sweep them all at once.", 4)]),
        *indented(without_unused_sizes(body)),
    ]


def _replayable(root: Scope, step: list[str]) -> list[str]:
    """The noises and constants of a sweep that never calls the generator itself."""
    words = set(re.findall(r"\w+", " ".join(x for x in step if not x.lstrip().startswith("#"))))
    if words & {"rng", "chains"}:
        return []
    assigned = [x.split(" = ")[:2] for x in root.lines if re.match(r"\w+ = ", x)]
    noises = [name for name, value in assigned if value.startswith("Noise(")]
    constants = dict.fromkeys(name for name, _ in assigned if name in words - set(noises))
    return [listed(noises), listed(list(constants))]
