"""A model's Gibbs sampler as a module."""

import re
from dataclasses import replace

from propto.emit.python.arrays import CHAIN
from propto.emit.python.inputs import (
    Inputs,
    read_inputs,
    shape_words,
    sizes_in,
    without_unused_sizes,
)
from propto.emit.python.kernels import constraints
from propto.emit.python.module import assemble, comment, docstring, indented, listed, unpacked
from propto.emit.python.plan import Plan, plan_sweep
from propto.emit.python.propriety import check_propriety
from propto.emit.python.requirements import require
from propto.emit.python.scope import Scope
from propto.emit.python.starting import start_function, starts
from propto.emit.python.terms import EmitError
from propto.emit.python.updates import Sweep
from propto.expr.latex import latex
from propto.expr.nodes import ZERO, Domain, Indicator, Symbol
from propto.model.model import Model, ModelError
from propto.model.statements import model_latex

_SETTINGS = (
    "draws: int = 1000",
    "warmup: int = 500",
    "chains: int = 4",
    "thin: int | None = None",
    "rng: int | np.random.Generator | None = None",
    "progress: bool | Callable[[int, int], object] = False",
)
_PASSES = {"Stepper": 8, "PathStepper": 16, "Carrier": 16, "PathCarrier": 16}
"""Each kind of step's cost, as a multiple of that of an exact sweep."""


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
    inputs = read_inputs(root, [*data, *model.constants], sizes_in(parts), takes_sizes=True)
    if any(x.domain is Domain.INDEX for x in unknowns) and "first_label" not in inputs.optional:
        inputs.optional["first_label"] = "int"
        inputs.documentation.append("first_label: 0 or 1; labels count from 1 by default.")
    sweep = Sweep(root, plan)
    _check_supports(model, plan, root)
    conditions = check_propriety(plan, root)
    summary = _summary(model, plan, sweep, conditions)
    definitions = (
        _gibbs(inputs, unknowns, root, {x.symbol for x in model.unknowns if not x.law.family.draw}),
        _sweep(inputs, unknowns, root),
        _transition(inputs, [root.code(x).text for x in unknowns], sweep),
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
    sections = {
        "Assumed, since the model does not say:": model.assumptions,
        "Model:": laws,
        "The prior is improper, and the posterior needs:": conditions,
        "One sweep:": list(map(sweep.describe, plan.updates)),
        "Added if warm-up shows slow mixing:": list(map(sweep.describe, plan.remedies)),
    }
    paragraphs = ["\n".join([title, *indented(rows)]) for title, rows in sections.items() if rows]
    return "\n\n".join(["A Gibbs sampler, written by propto.", *paragraphs])


def _passed_on(inputs: Inputs) -> list[str]:
    return [f"{name}={name}" for name in (*inputs.required, *inputs.optional, *inputs.redundant)]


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
        "    draws, warmup, chains: the draws kept and discarded in each of so many chains",
        "    thin: the sweeps for each draw; by default more than 1 only if they mix slowly",
        "    rng: a seed or a Generator",
        "    progress: True to report on standard error, or a function of (done, total)",
        "",
        "Returns:",
        *indented(map("{}: shape ({}){}".format, names, shapes, notes, strict=True)),
    ]
    results = ", ".join(
        _result(x, root, name, x in improper) for x, name in zip(unknowns, names, strict=True)
    )
    arguments = ", ".join(["rng", "chains", "warmup", *_passed_on(inputs)])
    body = [
        docstring("\n".join(text), 4),
        'draws, chains = whole_number("draws", draws, 1), whole_number("chains", chains, 1)',
        'warmup = whole_number("warmup", warmup, 0)',
        'thin = None if thin is None else whole_number("thin", thin, 1)',
        "rng = np.random.default_rng(rng)",
        f"sampler = transition({arguments})",
        f"{unpacked(names)} = run_chains(sampler, draws, warmup, thin, progress)",
        f"return agreed({{{results}}})",
    ]
    signature = ", ".join(["*", *inputs.signature, *_SETTINGS])
    return [f"def gibbs({signature}) -> dict[str, Array]:", *indented(body)]


def _sweep(inputs: Inputs, unknowns: list[Symbol], root: Scope) -> list[str]:
    names, inputs = [root.code(x).text for x in unknowns], replace(inputs, redundant=[])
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
        f"sampler = transition({', '.join(['rng', '1', '0', *_passed_on(inputs)])})",
        f"{unpacked(names)} = sweep_once({', '.join(['sampler', *given])})",
        f"return {{{results}}}",
    ]
    signature = [
        x.replace("first_label: int | None = None", "first_label: int = 0")
        for x in inputs.signature
    ]
    arguments = ["rng: np.random.Generator", "*", *(f"{x}: ArrayLike" for x in names), *signature]
    return [f"def sweep({', '.join(arguments)}) -> dict[str, Array]:", *indented(body)]


def _transition(inputs: Inputs, names: list[str], sweep: Sweep) -> list[str]:
    root, plan = sweep.root, sweep.plan
    root.lines += ["", *comment("What depends on the data alone is computed once.")]
    state = ", ".join(f"{x}: Array" for x in names)
    step = [line for update in plan.updates for line in sweep.lines(update)]
    fields = [start_function(plan, root), "step", *_cost(root, step)]
    functions = {"start()": starts(plan, root), f"step({state})": step}
    if plan.remedies:
        tuned = "warmup * 3 // 5"
        functions[f"remedy({state})"] = [y for x in plan.remedies for y in sweep.lines(x, tuned)]
        fields.append("remedy=remedy")
    body = list(root.lines)
    for head, lines in functions.items():
        body += [""] * any(body[-1:])
        body += [f"def {head} -> State:", *indented([*lines, f"return {unpacked(names)}"])]
    arguments = ["rng: np.random.Generator", "chains: int", "warmup: int"]
    arguments += ["*", *inputs.signature] if inputs.signature else []
    return [
        f"def transition({', '.join(arguments)}) -> Sampler:",
        *indented([docstring("Functions that start the chains and sweep them all at once.", 4)]),
        *indented(without_unused_sizes([*body, "", f"return Sampler({', '.join(fields)})"])),
    ]


def _cost(root: Scope, step: list[str]) -> list[str]:
    """The fields of `Sampler` that say what a sweep costs, and whether it can run in lanes."""
    words = set(re.findall(r"\w+", " ".join(x for x in step if not x.lstrip().startswith("#"))))
    assigned = (re.match(r"(\w+) = (\w*)", line) for line in root.lines)
    made_by = {x[1]: x[2] for x in assigned if x and x[1] in words}
    noises = [name for name, maker in made_by.items() if maker == "Noise"]
    steppers = [name for name, maker in made_by.items() if maker in _PASSES]
    fields = [f"reads={listed([x for x in made_by if x not in (*noises, *steppers)])}"]
    if passes := sum(_PASSES[made_by[x]] for x in steppers) + 16 * ("for" in words):
        return [*fields, f"passes={passes}"]
    if words & {"rng", "chains"}:
        return [*fields, "passes=2"]
    return [*fields, f"lanes=Lanes({', '.join(['rng', *noises])})"]
