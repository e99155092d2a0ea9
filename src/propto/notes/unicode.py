"""The TeX that a Unicode character in a formula stands for."""

import unicodedata
from functools import lru_cache

SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁿⁱᵀᵃᵇᶜᵈᵏᵐᵖᵗʲᴺ"
SUBSCRIPTS = "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₒₓₕₖₗₘₙₚₛₜᵢⱼᵣᵤᵥᵦᵧ"

_NAMED = """
    α alpha β beta γ gamma δ delta ϵ epsilon ε varepsilon ζ zeta η eta θ theta ϑ vartheta ι iota
    κ kappa λ lambda μ mu µ mu ν nu ξ xi π pi ϖ varpi ρ rho ϱ varrho σ sigma ς varsigma τ tau
    υ upsilon ϕ phi φ varphi χ chi ψ psi ω omega ℓ ell Γ Gamma Δ Delta ∆ Delta Θ Theta Λ Lambda
    Ξ Xi Π Pi Σ Sigma Υ Upsilon Φ Phi Ψ Psi Ω Omega ∝ propto ∼ sim ≈ approx ≃ simeq ≅ cong ≠ neq
    ≤ leq ⩽ leq ≥ geq ⩾ geq ≪ ll ≫ gg ≡ equiv ≜ triangleq ≔ coloneqq × times · cdot ⋅ cdot ∙ cdot
    • bullet ÷ div ± pm ∓ mp ⊗ otimes ⊙ odot ∘ circ ∑ sum ∏ prod ∫ int ∬ iint ∂ partial ∇ nabla
    ∞ infty √ sqrt ∈ in ∉ notin ⊂ subset ⊆ subseteq ∪ cup ∩ cap ∀ forall ∃ exists ∅ emptyset
    → to ← leftarrow ↦ mapsto ⇒ Rightarrow ⟹ Rightarrow ⇔ Leftrightarrow ⟺ Leftrightarrow
    ∴ therefore … dots ⋯ cdots ⋮ vdots ⋱ ddots ⊤ top ⊺ top ⊥ perp ⫫ perp ∣ mid ‖ | ∥ | ⟨ langle
    ⟩ rangle ⌊ lfloor ⌋ rfloor ⌈ lceil ⌉ rceil
""".split()  # noqa: SIM905
_TEX = {
    **{symbol: "\\" + name for symbol, name in zip(_NAMED[::2], _NAMED[1::2], strict=True)},
    **dict.fromkeys("−–—‐‑", "-"),
    **dict.fromkeys("′’ʹ", "'"),
    **dict.fromkeys("⁄∕", "/"),
    "″": "''",
    "∗": "*",
}
_ACCENTS = {
    "\u0302": "hat",
    "\u0303": "tilde",
    "\u0304": "bar",
    "\u0305": "bar",
    "\u0307": "dot",
    "\u0308": "ddot",
    "\u030c": "check",
    "\u20d7": "vec",
}
_FONTS = {"BOLD": "boldsymbol", "DOUBLE-STRUCK": "mathbb", "SCRIPT": "mathcal"}


@lru_cache(maxsize=1024)
def tex_of(cluster: str) -> str:
    """For a character with its combining marks, or a run of superscripts or of subscripts."""
    if cluster in _TEX:
        return _TEX[cluster]
    if cluster[0] in SUPERSCRIPTS + SUBSCRIPTS:
        inside = "".join(map(tex_of, unicodedata.normalize("NFKC", cluster)))
        return ("^" if cluster[0] in SUPERSCRIPTS else "_") + "{" + inside + "}"
    decomposed = unicodedata.normalize("NFD", cluster)
    base, marks = decomposed[0], decomposed[1:]
    if marks:
        tex = tex_of(base)
        for mark in marks:
            if mark not in _ACCENTS:
                return unicodedata.normalize("NFC", cluster)
            tex = rf"\{_ACCENTS[mark]}{{{tex}}}"
        return tex
    return _TEX.get(base) or _compatible(base)


def _compatible(character: str) -> str:
    kind, _, codes = unicodedata.decomposition(character).partition(" ")
    plain = "".join(chr(int(code, 16)) for code in codes.split()) if kind[:1] == "<" else ""
    if kind == "<fraction>":
        return r"\frac{{{}}}{{{}}}".format(*plain.split("⁄"))
    if kind not in ("<font>", "<wide>"):
        return character
    name = unicodedata.name(character)
    font = next((command for word, command in _FONTS.items() if word in name), None)
    return rf"\{font}{{{tex_of(plain)}}}" if font else tex_of(plain)
