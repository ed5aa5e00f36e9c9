import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from statsmodels.stats.outliers_influence import variance_inflation_factor

import binrules
from binrules.errors import BinrulesWarning, DataError
from binrules.fitting.scorecard.design import Design
from binrules.fitting.scorecard.logistic import Prior, maximise, regress
from binrules.fitting.scorecard.terms import Term
from binrules.rules import lower
from binrules.spec import dumps
from tests.card.conftest import make_loans

approx = pytest.approx


def figures(spec, key):
    return [getattr(feature.evidence, key) for feature in spec.features]


def suppressed(rows=6_000):
    """`proxy` is risky alone, only because it follows `cause`; beside it, it is safe."""
    random = np.random.default_rng(3)
    cause, noise, other = random.normal(size=(3, rows))
    bad = random.random(rows) < 1 / (1 + np.exp(1 - 0.8 * cause + 0.4 * noise - 0.4 * other))
    return pd.DataFrame({"cause": cause, "proxy": cause + noise, "other": other, "bad": bad})


@pytest.mark.parametrize("weighted", [False, True])
def test_the_regression_agrees_with_statsmodels(loans, weights, weighted):
    weights = weights if weighted else np.ones(len(loans))
    spec = binrules.fit(loans.assign(w=weights * 40), target="bad", weight="w")
    woe = sm.add_constant(binrules.transform(spec, loans, "woe"))
    by_class = pd.Series(weights).groupby(loans["bad"].to_numpy())
    row_weights = by_class.transform(lambda each: (each**2).sum() / each.sum()).to_numpy()
    weights = weights / row_weights
    goods, bads = (row_weights[loans["bad"] == label][0] for label in (0, 1))
    offset = np.full(len(loans), np.log(goods / bads))
    theirs = sm.GLM(loans["bad"], woe, sm.families.Binomial(), offset, freq_weights=weights).fit(
        tol=1e-12
    )
    assert len(spec.features) >= 4
    ours = [spec.evidence.intercept, *figures(spec, "coefficient")]
    assert ours == approx(theirs.params.tolist(), abs=1e-6)
    assert figures(spec, "std_error") == approx(theirs.bse.tolist()[1:], rel=1e-5)
    assert figures(spec, "p_value") == approx(theirs.pvalues.tolist()[1:], rel=1e-3, abs=0)
    for feature in spec.features:
        others = sm.WLS(woe[feature.name], woe.drop(columns=feature.name), weights).fit()
        assert feature.evidence.vif == approx(1 / (1 - others.rsquared), rel=1e-5)
    if not weighted:
        inflation = [variance_inflation_factor(woe, at) for at in range(1, woe.shape[1])]
        assert figures(spec, "vif") == approx(inflation, rel=1e-5)


def test_a_feature_that_would_run_against_its_woe_is_dropped():
    data = suppressed()
    spec = binrules.fit(data, target="bad")
    (dropped,) = spec.evidence.dropped
    assert dropped.name == "proxy"
    assert "against its WOE" in dropped.reason
    with pytest.raises(binrules.BinrulesError, match=r"It was left out: .* against its WOE"):
        spec.feature("proxy")
    without = binrules.fit(data, target="bad", exclude=["proxy"])
    assert spec.features == without.features


def test_forced_in_it_earns_no_points():
    with pytest.warns(BinrulesWarning, match="'proxy' stays in the card but earns no points"):
        spec = binrules.fit(suppressed(), target="bad", force=["proxy"])
    assert {outcome.points for outcome in lower(spec).features[1].outcomes} == {0}
    assert spec.feature("proxy").evidence.coefficient == 0


@pytest.mark.parametrize("points", ["woe", "joint"])
@pytest.mark.parametrize("kind", ["complete", "quasi"])
def test_separation_gives_a_finite_card_and_a_message(loans, kind, points):
    leak = loans["bad"] * (1 if kind == "complete" else loans.index % 2)
    with pytest.warns(BinrulesWarning) as caught:
        spec = binrules.fit(loans.assign(leak=leak), target="bad", points=points)
    said = " ".join(str(each.message) for each in caught)
    assert "perfect separation" in said
    assert "Possible leak: 'leak'" in said
    assert any("separation" in each for each in spec.evidence.warnings)
    scores = binrules.score(spec, loans.assign(leak=leak))
    assert scores.between(0, 1_200).all()
    assert scores[leak == 1].max() < scores[leak == 0].min()


def test_a_copy_is_dropped_as_collinear_even_with_every_limit_off(loans):
    twins = loans.assign(twin=loans["age"])
    spec = binrules.fit(twins, target="bad", max_correlation=1, max_vif=0)
    assert {each.name: each.reason for each in spec.evidence.dropped}["twin"] == (
        "its WOE is collinear with 'age'"
    )
    with pytest.warns(BinrulesWarning, match="'twin' stays .* collinear with 'age'"):
        forced = binrules.fit(twins, target="bad", force=["age", "twin"])
    assert binrules.score(forced, twins).equals(binrules.score(spec, twins))


@pytest.mark.parametrize(("bads", "is_thin"), [(29, True), (30, False)])
def test_a_card_on_a_few_bads_says_so(bads, is_thin, recwarn):
    rows = np.arange(400)
    data = pd.DataFrame({"x": (rows < 20) | (rows % 4 == 0), "bad": (rows < bads) * 1})
    said = binrules.fit(data, target="bad").evidence.warnings
    assert [f"rests on {bads} bads" in each for each in said] == [True] * is_thin
    assert len(recwarn) == is_thin


def test_noise_alone_is_refused_with_each_reason():
    random = np.random.default_rng(0)
    data = pd.DataFrame({"x": [0, 1] * 200, "bad": [0, 0, 1, 1] * 100, "y": random.random(400)})
    with pytest.raises(DataError, match=r"(?s)No feature earns any points.*'x': IV 0 is"):
        binrules.fit(data, target="bad", min_iv=0.5)


@pytest.mark.parametrize("points", ["woe", "joint"])
def test_row_order_and_the_scale_of_weights_change_nothing(loans, weights, points):
    loans["w"] = weights
    options = {"target": "bad", "weight": "w", "points": points, "reason_baseline": "average"}
    spec = binrules.fit(loans, **options)
    assert dumps(binrules.fit(loans.sample(frac=1, random_state=1), **options)) == dumps(spec)
    scaled = binrules.fit(loans.assign(w=weights * 1e-3), **options)
    assert binrules.fingerprint(scaled) == binrules.fingerprint(spec)
    assert figures(scaled, "std_error") == figures(spec, "std_error")


def test_unlabelled_and_weightless_rows_take_no_part(loans):
    extra = make_loans(500, seed=5).assign(bad=[np.nan, 1] * 250, w=[1, 0] * 250)
    with pytest.warns(BinrulesWarning):
        spec = binrules.fit(pd.concat([loans.assign(w=1), extra]), target="bad", weight="w")
    assert spec.features == binrules.fit(loans, target="bad").features


@pytest.mark.parametrize("seed", range(4))
def test_joint_points_keep_every_trend_and_neutral_outcome(seed):
    data = make_loans(3_000, seed)
    spec = binrules.fit(data, target="bad", points="joint", shrinkage=0.01, method="quantile")
    for feature in lower(spec).features:
        regular = [outcome for outcome in feature.outcomes if outcome.id >= 0]
        steps = np.diff([(outcome.woe, outcome.points) for outcome in regular], axis=0)
        assert (steps.prod(axis=1) >= 0).all()
        assert all(each.points == 0 for each in feature.outcomes if not any(each.counts or ()))


def test_joint_points_fit_better_and_shrink_to_the_woe_solution(loans):
    def fitted(**options):
        return binrules.fit(loans, target="bad", decimals=2, **options)

    plain, joint = fitted(), fitted(points="joint")
    assert binrules.evaluate(joint, loans).brier < binrules.evaluate(plain, loans).brier
    held = fitted(points="joint", shrinkage=1e9)
    slopes = [-20 / math.log(2) * each for each in figures(plain, "coefficient")]
    for feature in held.features:
        woe, points = np.transpose([(cell.woe, cell.points) for cell in feature.bins])
        slope = (points @ woe) / (woe @ woe)
        assert points == approx(woe * slope, abs=0.01)
        assert min(slopes) < slope < max(slopes)


@pytest.mark.parametrize("sizes", [[3], [2, 3, 4, 9, 9], [128, 1, 200, 2, 300]])
def test_counted_outcomes_give_the_likelihood_of_the_whole_matrix(sizes):
    random, rows = np.random.default_rng(4), 40_000
    positions = [random.integers(n, size=rows).astype(np.min_scalar_type(n)) for n in sizes]
    bases = [random.normal(size=(3, size)) for size in sizes]
    bad, weights = random.integers(2, size=rows), random.random(rows)
    terms = [Term(at, basis[:1]) for at, basis in zip(positions, bases, strict=True)]
    design = Design(terms, 1.0 - 2 * bad, weights).with_bases(bases)
    point = random.normal(size=design.width) / 4
    columns = np.vstack([np.ones(rows), *map(np.take, bases, positions, [1] * len(sizes))])
    theirs = sm.GLM(1 - bad, columns.T, sm.families.Binomial(), freq_weights=weights)
    ours = design.likelihood(point)
    assert ours.value == approx(theirs.loglike(point), rel=1e-9)
    assert ours.gradient == approx(theirs.score(point), abs=1e-7)
    assert ours.information == approx(-theirs.hessian(point), abs=1e-7)


@pytest.mark.parametrize("rows", [1, 5, 40_000, 40_001])
def test_single_columns_give_the_likelihood_of_the_whole_matrix(rows):
    random, sizes = np.random.default_rng(4), [1, 2, 9, 300]
    terms = [
        Term(
            random.integers(n, size=rows).astype(np.min_scalar_type(n)), random.normal(size=(1, n))
        )
        for n in sizes
    ]
    signs, weights, point = random.choice([-1, 1], rows), random.random(rows), random.normal(size=5)
    columns = np.vstack([np.ones(rows), *(each.basis[0, each.positions] for each in terms)])
    goods = 1 / (1 + np.exp(-point @ columns))
    design = Design(terms, signs, weights)
    exact = design.likelihood(point)
    assert design.products == approx(columns * weights @ columns.T)
    assert exact.information == approx(columns * (weights * goods * (1 - goods)) @ columns.T)
    for found in (exact, design.likelihood(point, exact.information)):
        assert found.gradient == approx(columns @ (weights * ((signs > 0) - goods)))


def test_bounded_newton_finds_the_optimum_that_scipy_finds():
    random = np.random.default_rng(2)
    terms = [Term(random.integers(4, size=600), random.normal(size=(2, 4))) for _ in range(3)]
    columns = np.vstack([np.ones(600), *(term.basis[:, term.positions] for term in terms)])
    signs = np.sign(random.normal(size=7) @ columns + random.logistic(size=600))
    design, bounded = Design(terms, signs, None), np.array([0, 1, 1, 0, 1, 1, 1], bool)
    start = np.full(7, 0.5)

    def loss(point):
        return np.logaddexp(0, -signs * (point @ columns)).sum() + ((point - start) ** 2).sum()

    bounds = [(0 if each else -math.inf, math.inf) for each in bounded]
    expected = minimize(loss, start, bounds=bounds, tol=1e-14).x
    assert (expected == 0).any()
    for nearby in (None, design.likelihood(start)):
        found = maximise(design, start, bounded, Prior(start, 2 * np.eye(7)), nearby=nearby)
        assert found.converged
        assert found.coefficients == approx(expected, abs=1e-5)


def tall_or_wide(rows, features, event_rate=0.2):
    """Return a design whose features are correlated, and two of which have no effect."""
    random = np.random.default_rng(5)
    common, woe = random.normal(size=rows), np.linspace(-0.6, 0.7, 6)
    causes = (common / 2 + random.normal(size=rows) for _ in range(features))
    positions = [np.digitize(each, [-1, -0.5, 0, 0.5, 1.5]).astype(np.uint8) for each in causes]
    columns = np.vstack([np.ones(rows), *(woe[each] for each in positions)])
    effects = np.r_[-math.log(event_rate), -0.3, -0.2, np.full(features - 2, 4 / features)]
    signs = np.sign(effects @ columns + random.logistic(size=rows))
    return Design([Term(each, woe[None]) for each in positions], signs, None), columns


@pytest.mark.parametrize("shape", [(210_000, 6), (210_000, 6, 0.001), (12_000, 60)])
def test_cheap_steps_on_a_large_design_end_where_statsmodels_does(shape):
    design, columns = tall_or_wide(*shape)
    ours = regress(design, range(len(design.terms)))
    assert not ours.separated
    assert 2 < len(ours.kept) < len(design.terms)
    kept = columns[[0, *(at + 1 for at in ours.kept)]]
    theirs = sm.Logit(design.signs > 0, kept.T).fit(tol=1e-12, disp=False)
    assert ours.coefficients == approx(theirs.params, abs=1e-9)
    assert ours.std_errors == approx(theirs.bse, rel=1e-8)


@pytest.mark.parametrize("seed", range(4))
def test_a_rare_bins_standard_error_is_the_same_in_any_row_order(seed):
    design, _ = tall_or_wide(210_000, 4)
    random = np.random.default_rng(seed)
    is_rare = random.random(210_000) < np.where(design.signs < 0, 0.001, 0.0002)
    terms = [*design.terms, Term(is_rare.view(np.uint8), np.array([[0.001, -1.6]]))]
    errors = [
        regress(
            Design([Term(e.positions[rows], e.basis) for e in terms], design.signs[rows], None),
            range(5),
        ).std_errors
        for rows in (random.permutation(210_000) for _ in range(6))
    ]
    assert np.array(errors) == approx(np.tile(errors[0], (6, 1)), rel=2e-8, abs=0)


@pytest.mark.parametrize("shape", [(210_000, 3), (12_000, 60)])
@pytest.mark.parametrize("every", [1, 2_000])
def test_separation_is_found_in_a_large_design(shape, every):
    design, _ = tall_or_wide(*shape)
    flags = np.zeros(len(design.signs), np.uint8)
    flags[np.flatnonzero(design.signs < 0)[1::every]] = 1
    terms = [*design.terms, Term(flags, np.array([[0.01, -3.0]]))]
    found = regress(Design(terms, design.signs, None), range(len(terms)))
    assert found.separated
    assert np.abs(found.coefficients).max() < 20


def test_packing_each_block_anew_changes_no_bit(monkeypatch):
    kept = regress(tall_or_wide(70_000, 12)[0], range(12))
    monkeypatch.setattr("binrules.fitting.scorecard.design._MOST_PACKED_CELLS_KEPT", 0)
    anew = regress(tall_or_wide(70_000, 12)[0], range(12))
    assert anew.coefficients.tolist() == kept.coefficients.tolist()


def test_the_number_of_threads_changes_no_bit(monkeypatch):
    found = set()
    for threads in (1, 3):
        monkeypatch.setattr("os.cpu_count", lambda threads=threads: threads)
        model = regress(tall_or_wide(210_000, 6)[0], range(6))
        found.add((model.coefficients.tobytes(), model.information.tobytes()))
    assert len(found) == 1
