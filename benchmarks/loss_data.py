"""Synthetic losses with masses at 0 and 1. Peers import this too."""

import numpy as np
import pandas as pd

from benchmarks.common import numeric_table

KINDS = ("censored", "cure and write-off", "steps", "turning", "weak")
# No default was chosen on these.
FRESH_KINDS = ("mortgages", "conversion", "collections", "narrow")


def loss_table(kind: str, rows: int, seed: int = 0) -> pd.DataFrame:
    """The columns of `numeric_table`, of which the last eight are noise, and the target `loss`."""
    if kind in FRESH_KINDS:
        return _portfolio(kind, rows, seed)
    frame = numeric_table(rows, seed=seed).drop(columns="bad")
    random = np.random.default_rng(seed + 1)
    values = frame.assign(**{name: np.log(frame[name]) for name in frame.columns[::4]})
    causes = ((values - values.mean()) / values.std()).fillna(0.8).to_numpy()[:, :12]
    if kind == "steps":
        causes = np.sign(causes - np.linspace(-1, 1, 12))
    if kind == "turning":
        causes[:, ::3] = 1.5 * np.abs(causes[:, ::3]) - 1.2
    risk = causes @ (0.8 * (-0.8) ** np.arange(12)) * (0.3 if kind == "weak" else 1)
    if kind in ("censored", "steps"):
        loss = np.clip(0.4 + 0.25 * risk + 0.4 * random.normal(size=rows), 0, 1)
    else:
        mean = _chance(risk / 2 - 0.3)
        loss = random.beta(3 * mean, 3 * (1 - mean))
        loss[random.random(rows) < _chance(risk - 2)] = 1
        loss[random.random(rows) < _chance(-risk - 1)] = 0
    return frame.assign(loss=loss)


def _portfolio(kind: str, rows: int, seed: int) -> pd.DataFrame:
    """Correlated, skewed and whole columns, and a loss that follows from a process, not a sum."""
    random = np.random.default_rng([seed, FRESH_KINDS.index(kind)])
    shared = random.normal(size=(rows, 1))
    z = 0.5 * shared + 0.75**0.5 * random.normal(size=(rows, 10))
    frame = pd.DataFrame(
        {
            "ltv": np.round(0.8 * np.exp(0.3 * z[:, 0]), 3),
            "balance": np.round(np.exp(9 + 1.2 * z[:, 1])),
            "used": np.round(_chance(1.5 * z[:, 2]), 2),
            "arrears": random.poisson(np.exp(0.6 * z[:, 3])),
            "months": np.ceil(40 * np.exp(-0.7 * z[:, 4])),
            "income": np.where(z[:, 9] > 1, np.nan, np.round(np.exp(10 - 0.5 * z[:, 5]), -2)),
            "guaranteed": (z[:, 6] < -0.8).astype(float),
            "region": np.array(list("abcdefgh"))[random.integers(0, 8, rows)],
            **{f"noise{at}": z[:, at] for at in (7, 8)},
        }
    )
    local = frame["region"].map(dict(zip("abcdefgh", np.linspace(-1, 1, 8), strict=True)))
    cures = random.random(rows) < _chance(-0.3 - 0.6 * frame["arrears"] - 0.4 * z[:, 5])
    if kind == "mortgages":  # A house is sold at a discount, unless the loan cures or is void.
        proceeds = np.exp(random.normal(-0.35 + 0.1 * local, 0.3)) / frame["ltv"]
        loss = np.clip(1 - proceeds + 500 / frame["balance"], 0, 1) * ~cures
        loss *= 1 - 0.6 * frame["guaranteed"]
    elif kind == "conversion":  # Most draw nothing or everything.
        urge = 2 * frame["used"] - 0.5 * z[:, 1] + 0.4 * np.minimum(frame["arrears"], 3) - 1.2
        loss = np.clip(0.4 + 0.5 * (urge + random.standard_t(4, rows)), 0, 1)
    elif kind == "collections":  # Instalments come in until the debtor stops paying.
        stops = _chance(-2 + 0.5 * z[:, 1] + 0.6 * z[:, 5] + 0.3 * z[:, 4] + 0.3 * local)
        loss = np.clip(1 - (random.geometric(stops) - 1) / 12, 0, 1) * ~cures
    else:  # A guarantee fixes the loss to within a few per cent, but for a rare cure or fraud.
        loss = 0.45 + 0.01 * (z[:, 0] + 0.5 * z[:, 1] + 0.5 * local + random.normal(size=rows))
        loss = np.where(random.random(rows) < 0.0005, random.integers(0, 2, rows), loss)
    return frame.assign(loss=loss)


def training_and_holdout(kind: str, rows: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    frame = loss_table(kind, rows + 50_000, seed)
    return frame[:rows], frame[rows:]


def _chance(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-log_odds))
