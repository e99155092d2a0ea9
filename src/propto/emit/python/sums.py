"""Sums over plates rewritten so that NumPy never forms more than it must."""

from dataclasses import replace

from propto.algebra.terms import replace_part
from propto.emit.python.terms import (
    EmitError,
    SplitSums,
    SumByLabel,
    Term,
    on_plate,
    split,
    summands,
    transposed,
)
from propto.expr import nodes as n
from propto.expr.build import add_all, multiply_all, sum_over
from propto.expr.nodes import ONE, Domain, Expr, Symbol
from propto.expr.traverse import fresh, substitute, transform, walk


def contract_sums(node: Expr, varying: frozenset[Symbol]) -> Expr:
    """Every sum runs over a whole axis, with what it does not touch taken outside."""

    def change(part: Expr) -> Expr | None:
        match part:
            case n.Let(variable, body, value):
                return contract_sums(substitute(body, {variable: value}), varying)
            case n.Element(n.Stack(_, n.Named()), n.Indexed()):
                return None  # computed once for each label, and then looked up
            case n.Element(n.Stack(index, body), row, col):
                member = contract_sums(substitute(body, {index: row}), varying)
                return member if member.is_scalar else n.Element(member, col)
            case n.Element(n.Filled(entry)):
                return entry
            case n.Stack(index, body, size) if not _runs_to(index, size):
                return n.Stack(*_reindexed(index, body, ONE, size), size)
            case n.Sum() | n.Product() | n.Maximum():
                whole = _over_whole_axis(part, varying)
                return _sum(whole.variable, whole.body, varying) if type(part) is n.Sum else whole
        return None

    return transform(node, change)


def _runs_to(index: Symbol, size: Expr) -> bool:
    return index.levels is not None and n.same_size(index.levels, size)


def _reindexed(index: Symbol, body: Expr, lower: Expr, upper: Expr) -> tuple[Symbol, Expr]:
    length = upper if lower == ONE else upper - lower + 1
    new = replace(fresh(index, body, index), domain=Domain.INDEX, levels=length)
    return new, substitute(body, {index: new if lower == ONE else new + lower - 1})


def _over_whole_axis(node: n.Sum | n.Product | n.Maximum, varying: frozenset[Symbol]) -> n.Binder:
    index, body, lower, upper = node.variable, node.body, node.lower, node.upper
    if lower == ONE and _runs_to(index, upper):
        return node
    limits = lower.free_symbols | upper.free_symbols
    if upper == n.INFINITY:
        raise EmitError(f"the sum over {index.name} is infinite")
    if not limits & varying and not on_plate(*limits):
        index, body = _reindexed(index, body, lower, upper)
    elif index.levels is None:
        raise EmitError(f"the range of {index.name} has no fixed length")
    else:
        inside = n.Indicator(lower, "<=", index) * n.Indicator(index, "<=", upper)
        neutral = {n.Sum: n.ZERO, n.Product: ONE, n.Maximum: -n.INFINITY}[type(node)]
        body = n.Where(inside, body, neutral if body.is_scalar else n.Filled(neutral, *body.shape))
    assert index.levels is not None
    return type(node)(index, body, ONE, index.levels)


def _sum(index: Symbol, body: Expr, varying: frozenset[Symbol]) -> Expr:
    assert index.levels is not None
    if index not in body.free_symbols:
        return index.levels if body == ONE else index.levels * body
    if isinstance(body, n.Add):
        return add_all(_sum(index, term, varying) for term in body.terms)
    outside, inside = split(body).parted(frozenset({index}))
    if not body.is_scalar and not any(index in x.free_symbols for x in inside.chain):
        matrix = multiply_all(inside.chain) if inside.chain else n.Identity(body.shape.rows)
        return outside.times(_sum(index, inside.times(), varying) * matrix)
    found = (
        _by_label(index, inside, varying)
        or _by_cut(index, inside.joined(), varying)
        or _as_product(index, inside, varying)
    )
    if found is None and isinstance(inside.joined(), n.Add):
        found = _sum(index, inside.joined(), varying)
    return outside.times(found or n.Sum(index, inside.joined(), ONE, index.levels))


def _by_label(index: Symbol, term: Term, varying: frozenset[Symbol]) -> Expr | None:
    """Σ_k 1{z = k} f_k = f_z, and Σ_i 1{z_i = k} f_i is one pass over i."""
    for factor in term.above:
        if not (isinstance(factor, n.Indicator) and factor.relation == "="):
            continue
        rest = term.over(Term(above=(factor,))).joined()
        for group, label in ((factor.left, factor.right), (factor.right, factor.left)):
            source = label.base if isinstance(label, n.Indexed) else label
            if not (isinstance(group, Symbol) and isinstance(source, Symbol) and source.levels):
                continue
            if not _runs_to(group, source.levels) or group in label.free_symbols | varying:
                continue
            member = contract_sums(substitute(rest, {group: label}), varying)
            if group == index:
                return member
            if isinstance(label, n.Indexed):
                return SumByLabel(index, member, label, group)
    return None


def _by_cut(index: Symbol, body: Expr, varying: frozenset[Symbol]) -> Expr | None:
    """Σ_t f(t, t ≤ k) for every k comes from two running totals, not from a table of t by k."""
    tests = [x for x in walk(body) if isinstance(x, n.Indicator) and x.relation in ("<", "<=")]
    cuts = {x: x.right if x.left == index else x.left for x in tests if index in x.children}
    axes = {x for x in body.free_symbols - varying - {index} if on_plate(x)}
    cuts = {x: k for x, k in cuts.items() if k.free_symbols and k.free_symbols <= axes}
    kinds = {(cut, (x.left == index) == (x.relation == "<=")) for x, cut in cuts.items()}
    if len(kinds) != 1 or not body.is_scalar:
        return None
    ((cut, included),) = kinds
    early, late = (_decided(body, {x: (x.left == index) == y for x in cuts}) for y in (True, False))
    if cut.free_symbols & (early + late).free_symbols:
        return None
    assert index.levels is not None
    place = n.Call("floor", (cut,)) + 1 if included else n.Call("ceil", (cut,))
    place = n.Call("min", (n.Call("max", (place, ONE)), index.levels + 1))
    return n.Element(SplitSums(index, early, late), n.Named("cut", place))


def _decided(node: Expr, truths: dict[n.Indicator, bool]) -> Expr:
    for test, truth in truths.items():
        node = replace_part(node, test, n.as_expr(truth))
    return node


def _as_product(index: Symbol, term: Term, varying: frozenset[Symbol]) -> Expr | None:
    """Σ w_i u_i v_iᵀ = Uᵀ diag(w) V, Σ w_i u_i = Uᵀw, and a linear model's squares are ‖r‖²."""

    def stacked(member: Expr) -> Expr:
        assert index.levels is not None
        return n.Stack(index, member, index.levels)

    weighted = term.weight != Term()
    match term:
        case Term(chain=(u, v)) if u.shape.cols == ONE:
            middle = (n.Diag(stacked(term.times())),) if weighted else ()
            return multiply_all((stacked(u).T, *middle, stacked(transposed(v))))
        case Term(chain=(u,)) if u.shape.cols == ONE and weighted:
            return stacked(u).T * stacked(term.times())
        case Term(chain=(first, *rest)) if rest and index not in first.free_symbols:
            return first * _sum(index, term.times(multiply_all(rest)), varying)
        case Term(above=(n.Pow(base, n.Number(2)),), below=(), chain=()):
            residual = _stacked_residual(index, base, varying)
            if residual is not None:
                return residual.T * residual
            return _about_mean(index, base, varying) or _about_group_means(index, base, varying)
        case Term(above=(n.Sum(other, n.Pow(base, n.Number(2))),), below=(), chain=()):
            centred = _about_mean(index, base, varying)
            return None if centred is None else _sum(other, centred, varying)
    return None


def _about_mean(index: Symbol, residual: Expr, varying: frozenset[Symbol]) -> Expr | None:
    """Σ_i (y_ij − θ_j)² = Σ_i (y_ij − ȳ_j)² + n (ȳ_j − θ_j)², of which the first is data alone."""
    terms = [term.joined() for term in summands(residual)]
    data = add_all(x for x in terms if index in x.free_symbols)
    rest = [x for x in terms if index not in x.free_symbols]
    if (
        not data.free_symbols
        or data.free_symbols & varying
        or not any(x.free_symbols & varying for x in rest)
    ):
        return None
    assert index.levels is not None
    mean = n.Named("group_mean", _sum(index, data, varying) / index.levels)
    spread = n.Sum(index, (data - mean) ** 2, ONE, index.levels)
    return spread + index.levels * add_all([mean, *rest]) ** 2


def _about_group_means(index: Symbol, residual: Expr, varying: frozenset[Symbol]) -> Expr | None:
    """Likewise Σ_i (y_i − θ_{g_i})² = Σ_i (y_i − ȳ_{g_i})² + Σ_j n_j (ȳ_j − θ_j)², for known g."""
    terms = [term.joined() for term in summands(residual)]
    data = add_all(x for x in terms if not x.free_symbols & varying)
    rest = add_all(x for x in terms if x.free_symbols & varying)
    label = next((x for x in walk(rest) if isinstance(x, n.Indexed) and x.base.levels), None)
    if label is None or label.base in varying or label.indices != (index,):
        return None
    group = Symbol("#group", Domain.INDEX, levels=label.base.levels)
    shared = replace_part(rest, label, group)
    if index in shared.free_symbols or on_plate(*residual.free_symbols - {index}):
        return None
    counts = SumByLabel(index, ONE, label, group)
    mean = n.Named(
        "group_mean", SumByLabel(index, data, label, group) / n.Call("max", (counts, ONE))
    )
    assert group.levels is not None
    own = n.Element(n.Stack(group, mean, group.levels), label)
    spread = sum_over([index], (data - own) ** 2)
    return spread + sum_over([group], counts * (mean + shared) ** 2)


def _stacked_residual(index: Symbol, residual: Expr, varying: frozenset[Symbol]) -> Expr | None:
    """y_i − α − x_iᵀβ as y − α1 − Xβ, if the unknowns are the same for every i."""
    assert index.levels is not None
    others = residual.free_symbols - {index}
    if not others & varying or on_plate(*others):
        return None
    pieces = []
    for term in summands(residual):
        known, unknown = term.parted(varying)
        match unknown:
            case _ if index not in unknown.times().free_symbols:
                pieces.append(unknown.times(n.Stack(index, known.times(), index.levels)))
            case Term(above=(n.Mul((row, column)),), below=()):
                if row.free_symbols & varying:
                    row, column = transposed(column), transposed(row)
                if row.free_symbols & varying or index in column.free_symbols:
                    return None
                pieces.append(n.Stack(index, known.times(transposed(row)), index.levels) * column)
            case _:
                return None
    return add_all(pieces)
