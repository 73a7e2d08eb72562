"""Repeated play with feedback, under the models of learning."""

from collections.abc import Iterator

import pandas as pd

from analysis.estimation.comparison import Comparison, compare
from analysis.estimation.fits import Fit
from analysis.estimation.names import model_from_text
from analysis.games.design import after_feedback
from analysis.games.guesses import SHARES
from analysis.learning import figures, record
from analysis.learning.ewa import EWA
from analysis.learning.model import CONTENDERS, NoLearning, could_learn
from analysis.learning.teaching import Teaching
from analysis.output.typesetting import number
from analysis.reporting import document as doc
from analysis.reporting.document import Html, Report, Section, interval
from kstep import Refusal

MOST_WORK = 5000  # decisions in a 2x2 game; a teacher's plans grow with the cube of the actions
TITLES = {
    "beauty_contest": "Beauty contest",
    "entry_game": "Entry game",
    "matrix_games": "Matrix games",
}
SCORES = {
    "parameters": "Parameters",
    "loglik": "Log-likelihood",
    "bic": "BIC",
    "held_out_loglik": "On held-out participants",
    "later_loglik": "On later rounds",
}
METHODS = (
    "To repeated play with feedback we fitted experience-weighted attraction learning (Camerer and "
    "Ho 1999), its special cases of cumulative reinforcement and weighted fictitious play, "
    "self-tuning EWA (Ho, Camerer and Chong 2007), and a mixture of EWA learners with "
    "sophisticated players, adapted from Camerer, Ho and Chong (2002). First attractions were "
    "expected payoffs against the cognitive hierarchy at tau = 1.5, with the weight of one round. "
    "Each choice was explained by that person's earlier rounds of the same game; a round without "
    "feedback left attractions unchanged."
)
GUESSES = " A guess was taken to pay the range less its distance from the target."
REFERENCES = (
    "Camerer, C. F. and Ho, T.-H. (1999). Experience-weighted attraction learning in normal form "
    "games. Econometrica 67(4), 827-874.",
    "Camerer, C. F., Ho, T.-H. and Chong, J.-K. (2002). Sophisticated experience-weighted "
    "attraction learning and strategic teaching in repeated games. Journal of Economic Theory "
    "104(1), 137-188.",
    "Ho, T.-H., Camerer, C. F. and Chong, J.-K. (2007). Self-tuning experience weighted attraction "
    "learning in games. Journal of Economic Theory 133(1), 177-198.",
)


def build(report: Report) -> Iterator[Html]:
    fitted = []
    for kind in filter(report.data.__contains__, TITLES):
        data = report.data.tables[kind]
        if "participant" not in data or not after_feedback(data, kind).any():
            continue
        try:
            data, remarks = EWA().checked(data[could_learn(data)])
        except NoLearning:
            continue
        except Refusal as refusal:
            yield doc.notes([f"{TITLES[kind]}: {refusal}."])
            continue
        fitted.append(kind)
        yield doc.heading(TITLES[kind])
        yield from one_game(data, remarks, report.seed)
    if fitted:
        report.methods.append(METHODS + GUESSES * ("beauty_contest" in fitted))
        report.references.update(REFERENCES)


def one_game(data: pd.DataFrame, remarks: list[str], seed: int) -> Iterator[Html]:
    comparison = compare(map(model_from_text, CONTENDERS), data, seed=seed, intervals=True)
    fits = comparison.fits
    learners = [fits[name] for name in CONTENDERS if fits[name].model.learns]
    other = max(learners[1:], key=lambda fit: fit.loglik)
    yield doc.paragraph(findings(comparison))
    yield doc.notes(remarks)
    yield doc.figure(
        figures.paths([fits["ewa"], other, fits["qre"]]),
        "Observed play, and simulated players who start afresh and see only each other. "
        "Where there is a band, it holds 90% of studies simulated from EWA.",
    )
    yield doc.estimates([*learners, fits["qre"]], minor=SHARES)
    yield doc.ranking(comparison, "Learning against equilibrium, the best first", SCORES)
    yield from sophistication(fits["ewa"], seed)


def findings(comparison: Comparison) -> str:
    ewa = comparison.fits["ewa"]

    def said(name: str, meaning: str) -> str:
        if name in ewa.unidentified:
            return f"the data do not identify {meaning} ({name})"
        value, ends = number(ewa.params[name]), interval(ewa.intervals[name])
        return f"{meaning} is {name} = {value}, 95% interval {ends}"

    text = (
        f"{ewa.n:,} decisions. Under EWA, {said('delta', 'the weight of forgone payoffs')}; "
        f"{said('phi', 'the share of the past that is kept each round')}."
    )
    for column in filter(comparison.table.__contains__, ("held_out_loglik", "later_loglik")):
        scores = comparison.table[column]
        best, lead = comparison.fits[str(scores.idxmax())].model, scores.max() - scores["qre"]
        ahead = f", {lead:,.1f} in log-likelihood ahead of QRE" * (best.name != "qre")
        text += f" {SCORES[column]}, the best prediction is by {best.title}{ahead}."
    return text


def sophistication(ewa: Fit, seed: int) -> Iterator[Html]:
    """Intervals are slow, and say little unless the mixture earns its parameters."""
    past = record.histories(ewa.data)[0]
    plans = (past.sizes.max() / 2) ** 3 if past.ahead.any() else 1
    if ewa.n * plans > MOST_WORK:
        yield doc.notes(["Sophistication would take minutes to fit here: run kstep fit teaching."])
        return
    fit = Teaching().fit_checked(ewa.data, [], seed, intervals=False)
    added = fit.size - ewa.size
    what = "sophisticates who may teach" if "horizon" in fit.free else "sophisticates"
    text = (
        f"Adding {what} raises EWA's log-likelihood by {max(fit.loglik - ewa.loglik, 0):,.1f}, "
        f"with {added} more parameters"
    )
    if fit.aic >= ewa.aic:
        lost = "their belief about their own share" + " or their horizon" * (added > 2)
        yield doc.paragraph(
            f"{text}, which AIC does not favour. So these data give no evidence of sophisticates, "
            f"and cannot identify {lost}. That does not show that there are none: "
            "kstep fit teaching gives an interval for their share."
        )
        return
    verdict = "AIC and BIC favour" if fit.bic < ewa.bic else "AIC favours and BIC does not"
    yield doc.paragraph(f"{text}, which {verdict}.")
    fit = Teaching().fit_checked(ewa.data, [], seed, intervals=True)
    yield doc.estimates([fit], "Learners and sophisticates", minor=SHARES)


SECTION = Section("Learning", 26, tuple(TITLES), build)
