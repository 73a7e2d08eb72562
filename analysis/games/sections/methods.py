"""The methods paragraphs for one-shot games, from what the tables say was done."""

import numpy as np
import pandas as pd

from analysis.games import matrices
from analysis.games.design import game_numbers, without_learning_bots
from analysis.games.figures import ratio
from analysis.reading.cells import filled
from analysis.reporting.document import Report, listing
from analysis.reporting.methods import pay, values

MATCHING = {
    "fixed": "stayed the same in every round",
    "random": "were drawn anew in every round",
    "strangers": "were drawn afterwards from other participants",
}
MODELS = (
    "We fitted the Poisson cognitive hierarchy (Camerer, Ho and Chong 2004), level-k with Poisson "
    "shares (Nagel 1995; Stahl and Wilson 1995), a quantal hierarchy with one logit precision, "
    "logit quantal response equilibrium on its principal branch (McKelvey and Palfrey 1995), and "
    "the Nash equilibrium at the end of that branch with uniform errors. Estimates maximise the "
    "sum over decisions of the log probability. Where best responses make that sum jump, the "
    "search was global and the interval is a cluster bootstrap; other intervals are "
    "cluster-robust. Models were compared on the same decisions, by cross-validation."
)
REFERENCES = (
    "Camerer, C. F., Ho, T.-H. and Chong, J.-K. (2004). A cognitive hierarchy model of games. "
    "Quarterly Journal of Economics 119(3), 861-898.",
    "McKelvey, R. D. and Palfrey, T. R. (1995). Quantal response equilibria for normal form games. "
    "Games and Economic Behavior 10(1), 6-38.",
    "Nagel, R. (1995). Unraveling in guessing games: An experimental study. "
    "American Economic Review 85(5), 1313-1326.",
    "Stahl, D. O. and Wilson, P. W. (1995). On players' models of other players: Theory and "
    "experimental evidence. Games and Economic Behavior 10(1), 218-254.",
)
ENTRY_REFERENCE = (
    "Sundali, J. A., Rapoport, A. and Seale, D. A. (1995). Coordination in market entry games with "
    "symmetric players. Organizational Behavior and Human Decision Processes 64(2), 203-218."
)


def describe(report: Report, kind: str) -> None:
    data = without_learning_bots(report.data.tables[kind])
    rules = {"beauty_contest": beauty, "entry_game": entry, "matrix_games": matrix}[kind](data)
    sentences = [rules, *procedure(data), *pay(report, kind)]
    report.described.add(kind)
    report.methods[:] = [text for text in report.methods if text != MODELS]
    report.methods += [" ".join(sentences), MODELS]
    report.references.update(REFERENCES, [ENTRY_REFERENCE] * (kind == "entry_game"))


def beauty(data: pd.DataFrame) -> str:
    size, prize = values(data, "group_size"), values(data, "prize")
    return (
        f"In the beauty contest (Nagel 1995), {f'groups of {size}' if size else 'participants'} "
        f"guessed a number from 0 to {values(data, 'max_guess', '100')}. The guess closest to "
        f"{values(data, 'p', '2/3', ratio)} times the {values(data, 'statistic', 'mean', str)} "
        f"won{f' {prize} points' if prize else ''}. The likelihood of a guess allows for error, "
        "for rounding and for a spike at the equilibrium; logit responses treat the distance from "
        "the expected target as the loss."
    )


def entry(data: pd.DataFrame) -> str:
    stay = values(data, "stay_out_pay", "1")
    return (
        "In the entry game (Sundali, Rapoport and Seale 1995), groups of "
        f"{values(data, 'group_size')} chose at once whether to enter a market of capacity "
        f"c = {values(data, 'capacity')}. In points, staying out paid {stay} and entering paid "
        f"{stay} + {values(data, 'entry_slope', '2')}(c \u2212 m) with m entrants"
        f"{'' if 'entry_slope' in data else ' (assumed: the table gives no payoffs)'}."
    )


def matrix(data: pd.DataFrame) -> str:
    sizes = np.unique(np.sort(matrices.shapes(matrices.payoffs(data)), axis=0), axis=1)
    count = game_numbers(data, "matrix_games").max() + 1
    return (
        f"Participants played {count:,} two-player matrix game{'s' * int(count > 1)}, of size "
        f"{listing([f'{m}x{n}' for m, n in sizes.T], 'or')}."
    )


def procedure(data: pd.DataFrame) -> list[str]:
    sentences = []
    rounds = pd.Series(filled(data, "round", 1), index=data.index)
    if rounds.max() <= 1:
        data = data[data["matching"] == "strangers"] if "matching" in data else data
    else:
        feedback = values(data, "feedback", show=lambda shown: "with" if shown else "without")
        by_session = (
            rounds.groupby(data["session"].to_numpy()).max()
            if "session" in data
            else [rounds.max()]
        )
        last = listing([f"{number:g}" for number in sorted(set(by_session))], "or")
        sentences.append(f"There were {last} rounds{f', {feedback} feedback' * bool(feedback)}.")
    if matching := values(data, "matching", show=lambda name: MATCHING.get(name, name)):
        sentences.append(f"The other players {matching}.")
    return sentences
