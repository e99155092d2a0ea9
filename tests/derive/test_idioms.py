"""Models as people write them: what each is read as, and what is derived from it."""

import json

import pytest

from propto import read_model
from propto.derive.conditionals import full_conditionals
from propto.emit.derived import render
from propto.emit.plain import plain
from propto.expr.latex import latex
from propto.model.model import ModelError
from propto.model.statements import model_latex

N01 = r"\sim N(0, 1)"
GAMMA = r"\sim Gamma(a, b)"


def model_of(*formulas, observed="y"):
    return read_model("\n\n".join(f"${x}$" for x in formulas), observed.split())


def statements(model):
    rows = plain(model_latex(model)).strip("[] \n").split(";\n")
    return [row.strip().replace(",~", " ~").replace(",∝", " ∝") for row in rows]


READINGS = {
    "an indicator on an absolute value": (
        [r"y \sim N(r, 1)", rf"r {N01} I(|r| < 1)"],
        "r ~ TN(0, 1, -1, 1)",
    ),
    "an indicator with the limit first": (
        [r"y \sim N(r, 1)", rf"r {N01} I(c < r)"],
        "r ~ TN(0, 1, c, ∞)",
    ),
    "an interval": ([r"y \sim N(r, 1)", rf"r {N01}, r \in [0, 2]"], "r ~ TN(0, 1, 0, 2)"),
    "a limit on one of a list": (
        [r"y \sim N(a + b, 1)", rf"a, b {N01}, b > 0"],
        "a ~ N(0, 1)",
        "b ~ TN(0, 1, 0, ∞)",
    ),
    "limits that the laws imply": (
        [r"y \sim Gamma(a, b), \quad a, b > 0", r"a \sim Exp(1)", rf"\log b {N01}"],
        "a ~ Exp(1)",
        "b ~ LogNormal(0, 1)",
    ),
    "a mean with a lag": (
        [r"y_t \sim Poisson(m_t)", r"\log m_t = b y_{t-1}", r"t = 2, \dots, T", f"b {N01}"],
        "y_t | b, y_(t - 1) ~ Poisson(e^(b y_(t - 1))), t = 2, …, T",
    ),
    "a capital for the group": (
        [r"y_i \sim N(a_{S[i]}, 1)", f"a_j {N01}"],
        "y_i | a ~ N(a_(S_i), 1), i = 1, …, n",
    ),
    "an intercept among the coefficients": (
        [r"y_i \sim N(b_0 + \sum_{j=1}^p b_j x_{ij}, 1)", rf"b_j {N01}, j = 0, \dots, p"],
        "b₀ ~ N(0, 1)",
        "b_j ~ N(0, 1), j = 1, …, p",
    ),
    "the probability of each cell": (
        [r"(y_1, y_2, y_3) \sim Multinomial(n; q/2, q/2, 1 - q)", r"q \sim U(0, 1)"],
        "y | q ~ Multinomial(n, [q/2 ; q/2 ; 1 - q])",
    ),
    "a shifted law": ([r"y \sim t_\nu(0, 1)", r"\nu - 1 \sim Exp(r)"], "ν̃ ~ Exp(r)"),
    "the inverse of a matrix called D": (
        [r"y_i \sim N_q(0, D)", r"D^{-1} \sim Wishart(k, R)"],
        "D ~ IW(k, R⁻¹)",
    ),
    "a label's value": (
        [r"y_i | z_i = k \sim Poisson(\lambda_k)", rf"\lambda_k {GAMMA}", r"P(z_i = k) = w_k"],
        "y_i | λ, z_i ~ Poisson(λ_(z_i)), i = 1, …, n",
        "z_i ~ Categorical(w), i = 1, …, n",
    ),
    "one law a value": (
        [r"y_i | z_i = 0 \sim N(a, 1)", r"y_i | z_i = 1 \sim N(b, 2)", r"z_i \sim Bern(q)"],
        "y_i | z_i = 0 ~ N(a, 1), i = 1, …, n",
        "y_i | z_i ≠ 0 ~ N(b, 2), i = 1, …, n",
    ),
    "numbered components": (
        [r"y_i \sim N(\mu_{z_i}, 1)", r"z_i \sim Cat(0.3, 0.7)", rf"\mu_1, \mu_2 {N01}"],
        "y_i | μ₁, z_i = 1 ~ N(μ₁, 1), i = 1, …, n",
        "z_i ~ Categorical(0.3, 0.7), i = 1, …, n",
    ),
    "a sum of laws": (
        [r"y_i \sim \sum_{k=1}^K w_k N(\mu_k, 1)", rf"\mu_k {N01}"],
        "y_i | μ, z_i ~ N(μ_(z_i), 1), i = 1, …, n",
        "z_i ~ Categorical(w), i = 1, …, n",
    ),
    "zero inflation": (
        [r"y_i \sim w \delta_0 + (1 - w) \text{Poisson}(\lambda)", rf"\lambda {GAMMA}"],
        "y_i | z_i, λ ~ Poisson(z_i λ), i = 1, …, n",
        "z_i ~ Bernoulli(1 - w), i = 1, …, n",
    ),
    "a one-hot label": (
        [r"y_i \sim N(\mu_{z_i}, 1)", r"z_i \sim Multinomial(1, w)", rf"\mu_k {N01}"],
        "z_i ~ Categorical(w), i = 1, …, n",
    ),
    "errors with a scale": (
        [r"y_t = x_t + v_t", rf"v_t {N01}", r"x_t = x_{t-1} + s w_t", rf"w_t {N01}"],
        "y_t | x_t ~ N(x_t, 1), t = 1, …, T",
        "x_t | x_(t - 1) ~ N(x_(t - 1), s²), t = 1, …, T",
    ),
    "a step forward": (
        [r"y_{t+1} \sim N(a y_t, 1), t = 1, \dots, T - 1", f"a {N01}"],
        "y_t | a, y_(t - 1) ~ N(a y_(t - 1), 1), t = 2, …, T",
    ),
    "a difference": ([rf"y_i - \mu {N01}", rf"\mu {N01}"], "y_i | μ ~ N(μ, 1), i = 1, …, n"),
    "a chi-squared ratio": (
        [r"y \sim N(0, \sigma^2)", r"S/\sigma^2 \sim \chi^2_\nu"],
        "σ² ~ IG(ν/2, S/2)",
    ),
    "a probability": (
        [r"\text{logit}(P(y_i = 1)) = b x_i", f"b {N01}"],
        "y_i | b ~ Bernoulli(logit⁻¹(b x_i)), i = 1, …, n",
    ),
    "a product of densities": (
        [r"p(y | \mu) = \prod_{n=1}^N N(y_n | \mu, 1)", rf"\mu {N01}"],
        "y_n | μ ~ N(μ, 1), n = 1, …, N",
    ),
    "a vector of counts": (
        [r"(y_1, \dots, y_K) \sim Multinomial(n, \theta)", r"\theta \sim Dir(a)"],
        "y | θ ~ Multinomial(n, θ)",
    ),
    "entries of a vector": (
        [r"y_i \sim N(\beta_0 + \beta_1 x_i, 1)", r"(\beta_0, \beta_1)^T \sim N_2(m, V)"],
        "y_i | β ~ N([1, x_i] β, 1), i = 1, …, n",
    ),
    "numbered coefficients": (
        [r"y_i \sim N(\beta_0 + \beta_1 x_i, 1)", rf"\beta_j {N01}"],
        "β₀ ~ N(0, 1)",
        "β₁ ~ N(0, 1)",
    ),
    "a flat log": (
        [r"y_i \sim N(\mu, \sigma^2)", r"p(\mu, \log\sigma) \propto 1"],
        "p(σ²) ∝ 1/σ²",
    ),
    "an endless uniform": ([r"y \sim N(\mu, 1)", r"\mu \sim U(-\infty, \infty)"], "p(μ) ∝ 1"),
    "a limit beside a law": ([r"y \sim N(b, 1)", rf"b {N01}, b > 0"], "b ~ TN(0, 1, 0, ∞)"),
    "a standard deviation": (
        [r"y \sim N(0, \sigma)", r"\sigma \sim N(0, 5)"],
        "y | σ ~ N(0, σ²)",
        "σ ~ TN(0, 5², 0, ∞)",
    ),
    "a precision": ([r"y \sim N(0, \tau)", rf"\tau {GAMMA}"], "y | τ ~ N(0, 1/τ)"),
    "BUGS": ([r"y[i] \sim dpois(a[g[i]])", r"a[j] \sim dexp(1)"], "a_j ~ Exp(1), j = 1, …, J"),
    "a label that is no index": (
        [r"y_i \sim N(\mu_c, 1)", rf"\mu_c {N01}"],
        "μ_c ~ N(0, 1)",
    ),
    "one letter with two ranges": (
        [r"x_i \sim N(a, 1), i = 1, \dots, n", r"y_i \sim N(a, 2), i = 1, \dots, m", f"a {N01}"],
        "x_i | a ~ N(a, 1), i = 1, …, n",
        "y_j | a ~ N(a, 2), j = 1, …, m",
    ),
    "a range from 0": (
        [r"y_j \sim N(a, 1), j = 0, \dots, p", f"a {N01}"],
        "y_j | a ~ N(a, 1), j = 1, …, p + 1",
    ),
    "a transition matrix": (
        [r"y_t \sim N(m_{s_t}, 1)", r"P(s_t = j | s_{t-1} = i) = A_{ij}", r"A_i \sim Dir(a)"],
        "s_t | A, s_(t - 1) ~ Categorical(A_(s_(t - 1))), t = 2, …, T",
    ),
    "equal chances": (
        [r"y \sim N(k, 1)", r"P(k) = 1/n"],
        "k ~ DiscreteUniform(1, n)",
    ),
    "an improper prior with an equals sign": (
        [r"y_i \sim N(\mu, \sigma^2)", r"\pi(\mu, \sigma^2) = 1/\sigma^2"],
        "p(σ²) ∝ 1/σ²",
    ),
    "a binomial's probability first": (
        [r"y \sim Bin(p, n)", r"p \sim Beta(a, b)"],
        "y | p ~ Binomial(n, p)",
    ),
    "a hyperparameter with a random effect's letter": (
        [r"y_i \sim N(b_i, 1)", r"b_i \sim N(0, v)", r"v \sim IG(a_1, b_1)"],
        "v ~ IG(a₁, b₁)",
    ),
    "a predictor with dots": (
        [
            r"y_i \sim N(\beta_1 x_{i1} + \beta_2 x_{i2} + \dots + \beta_p x_{ip}, 1)",
            rf"\beta_j {N01}",
        ],
        "y_i | β ~ N(Σ_(j=1)^p β_j x_ij, 1), i = 1, …, n",
    ),
    "a flat prior between limits": (
        [r"y \sim N(m, 1)", r"p(m) \propto 1, 0 < m < 5"],
        "m ~ Uniform(0, 5)",
    ),
    "an arrow": (
        [r"y_i \sim N(m_i, 1)", r"m_i \leftarrow b x_i", f"b {N01}"],
        "y_i | b ~ N(m_i, 1), i = 1, …, n",
    ),
    "a function for the mean": (
        [r"y_i \sim N(f(x_i), 1)", "f(x) = a + b x", f"a, b {N01}"],
        "y_i | a, b ~ N(a + b x_i, 1), i = 1, …, n",
    ),
    "pairs": (
        [r"y_{ij} \sim Poisson(\lambda) \text{ for } i < j", rf"\lambda {GAMMA}"],
        "y_ij | λ ~ Poisson(λ), i = 1, …, n, j = i + 1, …, J",
    ),
    "numbers as programs print them": (
        [r"y \sim N(m, 1)", r"m \sim N(1e-3, 10\,000)"],
        "m ~ N(0.001, 10000)",
    ),
    "keywords out of order": (
        [r"y \sim Poisson(r)", r"r \sim Gamma(\text{scale} = 2, \text{shape} = 9)"],
        "r ~ Gamma(9, ½)",
    ),
    "a keyword that picks the convention": (
        [r"y \sim N(m, 1)", r"m \sim N(\text{sd} = 2, \text{mean} = 9)"],
        "m ~ N(9, 2²)",
    ),
    "the ends of a discrete uniform": (
        [r"y \sim Poisson(k)", r"k \sim U\{1, K\}"],
        "k ~ DiscreteUniform(1, K)",
    ),
    "counts that start at zero": (
        [r"y \sim Geometric(p), y = 0, 1, 2, \dots", r"p \sim Beta(a, b)"],
        "y | p ~ Geometric0(p)",
    ),
}


@pytest.mark.parametrize("name", READINGS)
def test_an_idiom_is_read_as_its_law(name):
    formulas, *expected = READINGS[name]
    found = statements(model_of(*formulas))
    assert [row for row in expected if row not in found] == [], found


CHANGE_POINT = [
    r"y_i \sim Poisson(\lambda), i = 1, \dots, k",
    r"y_i \sim Poisson(\mu), i = k + 1, \dots, n",
    rf"\lambda, \mu {GAMMA}",
    r"k \sim DiscreteUniform(1, n)",
]
UNEQUAL_GROUPS = [r"y_{ij} \sim Poisson(\lambda_j), i = 1, \dots, n_j", rf"\lambda_j {GAMMA}"]
CONDITIONALS = {
    "a change point": (CHANGE_POINT, "μ | · ~ Gamma(a + Σ_(i=k + 1)^n y_i, b + n - k)"),
    "unequal groups": (UNEQUAL_GROUPS, "λ_j | · ~ Gamma(a + Σ_(i=1)^(n_j) y_ij, b + n_j)"),
    "padding that must not inform a total": (
        [r"y_{ij} \sim Bin(N_i, p), j = 1, \dots, J_i", r"N_i \sim Poisson(r)"],
        "(1 - p)^(Σ_(j=1)^(J_i) (N_i - y_ij))",
    ),
    "a member inside the log of a sum": (
        [r"y_i \sim Poisson(\sum_{k=1}^K x_{ik} w_k)", rf"w_k {GAMMA}"],
        "the term Σ_(i=1)^n y_i log(Σ_(k=1)^K x_ik w_k) of its log spoils",
    ),
    "an autoregression": (
        [r"y_t \sim N(r y_{t-1}, 1/\tau), t = 2, \dots, T", rf"\tau {GAMMA}"],
        "τ | · ~ Gamma(a + (T - 1)/2, b + ½ Σ_(t=2)^T (y_t - r y_(t - 1))²)",
    ),
    "a state between its neighbours": (
        [r"y_t \sim N(x_t, V)", r"x_t \sim N(x_{t-1}, W)"],
        "P_(x,t) = 1/W + I(t < T)/W + 1/V",
    ),
    "counts of labels": (
        [r"y_i \sim Cat(\pi)", r"\pi \sim Dir(\alpha)"],
        "π | · ~ Dirichlet(α₁ + n₁, …, α_K + n_K)",
    ),
    "a slope that is met twice": (
        [r"y_i \sim N(\mu + r (x_i - \mu), 1)", rf"\mu {N01}"],
        "P_μ = 1 + n (1 - r)²",
    ),
    "a standard deviation": (
        [r"y_i \sim N(0, \sigma^2)", r"p(\sigma) \propto 1"],
        "But σ² is IG((n - 1)/2, ½ Σ_(i=1)^n y_i²).",
    ),
    "a law that is cut short": (
        [r"y \sim Poisson(\lambda)", r"\lambda \sim U(0, 9)"],
        "but Gamma(y + 1, 1) cut short",
    ),
    "a variance with infinite mass at zero": (
        [r"y_j \sim N(\theta_j, 1)", r"\theta_j \sim N(0, \tau^2)", r"p(\tau^2) \propto 1/\tau^2"],
        "The posterior is improper",
    ),
    "one observation for two unknowns": (
        [r"y \sim N(\mu, \sigma^2)", r"p(\mu, \sigma^2) \propto 1/\sigma^2"],
        "The posterior is improper whatever the data",
    ),
    "a matrix of coefficients": (
        [r"y \sim MN(X B, I_n, \Sigma)", r"B \sim MN(B_0, V, \Sigma)", r"\Sigma \sim IW(\nu, S)"],
        "B | Σ, y ~ MN(B_n, P_n⁻¹, Σ)",
    ),
    "limits beside a density": (
        [r"f(y_i \mid \theta) = 1/\theta, \quad 0 < y_i < \theta", r"\theta \sim Pareto(a, c)"],
        "θ | · ~ Pareto(a + n, max(c, max_i y_i))",
    ),
    "limits beside a joint prior": (
        [r"y_i \sim N(\mu, v)", r"p(\mu, v) \propto 1/v, \quad 0 < \mu < 10"],
        "μ | · ~ TN(m_μ, v/n, 0, 10)",
    ),
    "a kernel that keeps its constant": (
        [r"y \sim Poisson(r)", r"p(r \mid s) \propto s^c r^{c-1} e^{-s r}", f"s {GAMMA}"],
        "s | · ~ Gamma(a + c, b + r)",
    ),
    "a logit that is written out": (
        [r"y_i \sim Bern(p_i)", r"\log \frac{p_i}{1 - p_i} = a x_i", f"a {N01}"],
        "p_i = logit⁻¹(a x_i)",
    ),
    "a log rate": (
        [r"y_i \sim Poisson(m_i)", r"\log(m_i / t_i) = a", f"a {N01}"],
        "exp{a Σ_(i=1)^n y_i - a²/2 - e^a Σ_(i=1)^n t_i}",
    ),
    "a second formula for the mean": (
        [r"y_i \sim N(m_i, 1)", "m_i = a x_i", f"a {N01}", "m_i = a x_i^2"],
        "P_a = 1 + Σ_(i=1)^n x_i²",
    ),
    "a forgotten prior": (
        [r"y \sim N(\mu, \sigma^2)", rf"\mu {N01}"],
        "Taken as known, having no law: σ².",
    ),
    "a misspelt parameter": (
        [r"y \sim N(\nu, 1)", rf"\mu {N01}"],
        "Nothing links μ to the data.",
    ),
}


@pytest.mark.parametrize("name", CONDITIONALS)
def test_the_derivation_reads_as_a_lecturer_writes(name):
    formulas, expected = CONDITIONALS[name]
    assert expected in " ".join(render(model_of(*formulas), "text").split())


@pytest.mark.parametrize(
    ("prior", "proper"), [("2 r", True), ("r^{-1/2}", True), ("1", True), ("r^{-1}", False)]
)
def test_a_power_between_0_and_1_is_improper_only_if_its_integral_is_infinite(prior, proper):
    model = model_of(r"y \sim Poisson(r)", rf"p(r) \propto {prior}, \quad 0 < r < 1")
    assert ("improper" not in render(model, "text")) == proper


def test_only_the_counts_that_were_made_bound_their_total():
    model = model_of(*CONDITIONALS["padding that must not inform a total"][0])
    (found,) = full_conditionals(model)
    assert plain(latex(found.lower)).startswith("max(max_j [y_ij, if j ≤ J_i ; -∞")


def test_a_chain_of_switches_is_conjugate():
    model = model_of(
        r"z_{it} \sim Bern(\phi z_{i,t-1})",
        r"y_{it} \sim Bern(p z_{it})",
        r"\phi, p \sim Beta(a, b)",
    )
    entries = json.loads(render(model, "json"))["conditionals"]
    assert {x["variable"]: x["family"] for x in entries} == {
        "z": "Bernoulli",
        "phi": "Beta",
        "p": "Beta",
    }


IN_WORDS = {
    r"$r \sim N(0, 1)$, truncated to $(-1, 1)$": "r ~ TN(0, 1, -1, 1)",
    r"$r \sim N(0, 1)$ restricted to be positive": "r ~ TN(0, 1, 0, ∞)",
    r"$s \sim N(0, 1)$ and $r \sim N(s, 1)$, subject to $s > 2$": "s ~ TN(0, 1, 2, ∞)",
    r"$r \sim N(0, 1)$. We want the probability that $r > 0$": "r ~ N(0, 1)",
    r"$r \sim Gamma(a, b)$, where $b$ is the scale parameter": "r ~ Gamma(a, 1/b)",
    r"$r \sim Gamma(a, b)$, so that $E[r] = a b$": "r ~ Gamma(a, 1/b)",
    r"$r \sim Exp(m)$ with mean $m$": "r ~ Exp(1/m)",
    r"$r \sim NB(m, k)$ with mean $m$ and dispersion $k$": "r ~ NegBin(k, k/(k + m))",
    r"$r \sim N(0, 10)$, where 10 is the prior standard deviation": "r ~ N(0, 10²)",
    r"$r \sim N(0, s^2)$ with standard deviation $s$": "r ~ N(0, s²)",
    r"$r$ is uniform on $\{1, \dots, n\}$": "r ~ DiscreteUniform(1, n)",
    r"$r$ is uniformly distributed on $[0, 5]$": "r ~ Uniform(0, 5)",
    r"we give $r$ a normal prior $N(1, 2)$": "r ~ N(1, 2)",
    r"we put a flat prior on $r$": "p(r) ∝ 1",
    r"$r \sim N(0, 1)$ with support $[0, 10]$": "r ~ TN(0, 1, 0, 10)",
    r"$r \sim N(0, 1)$. The constraint is $r > 0$": "r ~ TN(0, 1, 0, ∞)",
    r"$r \sim N(0, 1)$, where $r > 0$ means that the drug works": "r ~ N(0, 1)",
    r"$r$ and $s$ have independent $N(0, 9)$ priors": "r ~ N(0, 9)",
    r"$r \sim N(0, v)$. If instead $v = c \sigma^2$, it would be conjugate": "r ~ N(0, v)",
    r"$r \sim N(m, 1)$. Empirical Bayes would instead set $m = y$": "r ~ N(m, 1)",
    r"$r \sim N(0, 1)$. In the next chapter we will let $\sigma^2 \sim IG(a, b)$": "r ~ N(0, 1)",
}


@pytest.mark.parametrize("words", IN_WORDS)
def test_the_words_beside_a_law_count(words):
    found = statements(read_model(rf"Let $y \sim N(r, \sigma^2)$, and {words}.", ["y"]))
    assert IN_WORDS[words] in found
    assert found[0] == "y | r ~ N(r, σ²)"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (r"$r$ has a truncated $N(0, 1)$ prior", "not clear what has the law"),
        (r"we take the Jeffreys prior for $r$", "prior of r is in words"),
        (r"$r \sim Poisson(1)$, truncated at zero", "said to be truncated"),
        (r"$r \sim Exp(1)$, right-censored at $c$", "said to be censored"),
        (r"$r, s \sim N(0, 1)$ with $r < s$", "one variable between known limits"),
        (r"$g \sim Bern(q)$. If $g = 1$ then $r \sim N(0, v)$", "this law is for one case"),
        (r"$r \sim U(0, 5)$ on the log scale", "law of the transformed variable"),
        (r"$r_j \sim N(0, 1)$, with a sum-to-zero constraint", "“sum-to-zero” changes"),
        (r"$r \sim N(0, 1)$; it is observed only if $y > 0$", "a selected sample"),
        (r"$r \sim N(0, 1)$. We observe $y < 3$", "observe an indicator"),
        (r"$r, s \sim N(0, 1)$ with $\text{Cov}(r, s) = 0.5$", "a correlation is not read"),
        (r"$r$ is normal with mean 0 and variance 100", "prior of r is in words"),
        (r"$r \sim Gamma(b, a)$ with rate $b$ and shape $a$", "the rate as argument 1"),
        (r"$r \sim Gamma(a, b)$ on $(0, 1)$", "only a normal law can be cut"),
    ],
)
def test_words_that_change_the_model_are_never_dropped(words, message):
    with pytest.raises(ModelError, match=message):
        read_model(rf"Let $y \sim N(r, 1)$, and {words}.", ["y"])


REFUSALS = {
    "must set its variable between limits": [r"y \sim N(r, 1)", rf"r {N01} I(2 r < 1)"],
    "constraint on a sum": [r"y_j \sim N(a_j, 1)", rf"a_j {N01}, \sum_j a_j = 0"],
    "recursion with no error": [r"y_t \sim N(0, h_t)", f"a {GAMMA}", r"h_t = a + h_{t-1}"],
    "f_2 has no law": [
        r"y_t \sim N(f_t, 1)",
        f"f_1 {N01}",
        r"f_t \sim N(f_{t-1} - f_{t-2}, 1), t = 3, \dots, T",
    ],
    "read as another symbol": [r"y \sim N(a_{new}, 1)", f"a {N01}"],
    "`Poison` is not a law": [r"y \sim \text{Poison}(a)"],
    "has a cycle": [r"y \sim N(a, 1)", r"a \sim N(a, 1)"],
    "given two laws": [r"y \sim N(a, 1)", f"a {N01}", f"a {GAMMA}"],
    "variance of y must be positive": [f"v {N01}", r"y \sim N(0, v)"],
    "must be between 0 and 1": [f"p {GAMMA}", r"y \sim Bernoulli(p)"],
    "function of unknowns": [f"z_i {N01}", r"y_i = \max(0, z_i)"],
    "only a normal law can be cut": [r"y \sim Poisson(r)", f"r {GAMMA}, r < 5"],
    "must be of one family": [
        r"z_i \sim Bern(q)",
        r"y_i | z_i = 0 \sim N(0, 1), \quad y_i | z_i = 1 \sim Laplace(0, 1)",
    ],
    "a_1 has no law": [r"y_j \sim N(a_j, 1)", rf"a_j {N01}, j = 2, \dots, J"],
    "a_1 is fixed": [r"y_j \sim N(a_j, 1)", f"a_j {N01}", "a_1 = 0"],
    "in the definition of m": [r"y \sim N(m, 1)", f"a {N01}", r"m \approx 2 a"],
    "function f in the law of y": [r"y_i \sim N(f(x_i), 1)"],
    "one argument too many": [r"y \sim N(m, 1)", r"m \sim N(0, 10,000)"],
    "non-central": [r"y \sim Poisson(r)", r"r \sim \chi^2(3, d)"],
    "takes .mean, size": [r"y \sim Bern(p)", r"p \sim Beta(\text{mean} = m, \text{size} = 9)"],
    "consecutive whole numbers": [r"y \sim Poisson(k)", r"k \sim U\{2, 4, \dots, 20\}"],
    "in steps of 1": [r"y_i \sim Poisson(r), i = 1, 3, \dots, 2n - 1"],
    "constant of this density depends on b": [
        r"y \sim Poisson(r)",
        r"b \sim Exp(1)",
        r"p(r \mid b) \propto r^{a-1} e^{-b r}",
    ],
    "depends on the others": [r"y_i \sim N(m_i, 1)", r"m_i \sim N(m_{i-1} + m_{i+1}, 1)"],
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_refusal_names_its_cause_and_its_line(message):
    formulas = REFUSALS[message]
    with pytest.raises(ModelError, match=message) as raised:
        model_of(*formulas)
    assert raised.value.line == 2 * len(formulas) - 1


def test_a_misspelt_observed_name_gets_those_that_there_are():
    with pytest.raises(ModelError, match=r"`Y` has no law.*lambda_, y"):
        model_of(*UNEQUAL_GROUPS, observed="Y")


def test_of_two_models_the_first_is_read_and_the_second_is_mentioned():
    model = model_of(r"y \sim N(m, 1)", f"m {N01}", r"y \sim Poisson(m)", f"m {GAMMA}")
    assert statements(model) == ["y | m ~ N(m, 1)", "m ~ N(0, 1)"]
    assert model.assumptions[-1] == "Another model starts on line 5; it is left out."
