"""From Nash to a free network, one freedom at a time, on games that were held out."""

from dataclasses import replace

import pandas as pd

from analysis.estimation.comparison import INDEPENDENT, Comparison, compare
from analysis.estimation.names import model_from_text

RUNGS = {
    "nash": "Nash with errors",
    "qlk risk_aversion=0 level=1": "Level 1, quantal response",
    "qlk risk_aversion=0 one_noise=true": "Level 2, quantal response",
    "qlk risk_aversion=0": "Level 2 with belief noise",
    "qlk": "Level 2 with belief noise and risk aversion",
    "qre": "Logit QRE",
    "neural-qre": "QRE, noise from a network",
    "neural-qlk": "Level 2, noise from a network",
    "neural": "Free network",
    "neural-bundled": "Bundled network",
}
SHOWN = ["parameters", "held_out_loglik", "held_out_mse", "held_out_r2", "completeness"]


def ladder(data: pd.DataFrame, *, folds: int = 10, seed: int = 0, train: bool = True) -> Comparison:
    """Compares models from Nash to a free network, on held-out games.

    Args:
        data: Choices in 2x2 games.
        folds: For holding out games.
        seed: For the folds and the training.
        train: False leaves out the networks that would have to be trained.

    Example:
        >>> analysis.ladder(data.matrix_games, folds=5).table
    """
    models = {title: model_from_text(text) for text, title in RUNGS.items()}
    checked = models[RUNGS["qlk"]].checked(data)[0]
    if not train:
        models = {title: m for title, m in models.items() if not m.trains}
    reasons = {title: why for title, model in models.items() if (why := model.unsuited(checked))}
    models = {title: model for title, model in models.items() if title not in reasons}
    result = compare(models.values(), data, folds=folds, seed=seed)
    titles = dict(zip(result.fits, models, strict=True))
    return replace(
        result,
        frame=result.frame.filter(SHOWN).rename(index=titles),
        fits={titles[label]: fit for label, fit in result.fits.items()},
        notes=(
            *(note for note in result.notes if note != INDEPENDENT),
            *(f"{title} is left out: {why}" for title, why in reasons.items()),
        ),
    )
