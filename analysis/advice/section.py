"""Obedience, exploration and welfare in chains, against the planner's theory."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from analysis.advice.model import NAMES, Obedience
from analysis.estimation.clusters import Clusters
from analysis.estimation.regression import regress
from analysis.output.style import COLOURS, panels
from analysis.reading.cells import refuse_where
from analysis.reading.people import codes
from analysis.reporting import document as doc
from analysis.reporting.document import Html, Report, Section, interval
from kstep import Refusal
from kstep.games.cascades import CostlySignals
from kstep.games.exploration import POLICIES, Planner

DESIGN = ["first_prior", "second_prior", "chain_length"]
PLAY = ["policy", "chain", "position", "reward_1", "reward_2", "earlier", "equilibrium_action"]
TITLES = dict(zip(POLICIES, ("No information", "Transparency", "Threshold policy"), strict=True))
METHOD = (
    "Participants chose one after another, in chains, between two actions with fixed rewards. "
    "They saw nothing of their predecessors, all their choices and rewards, or only the "
    "recommendation of the optimal incentive-compatible policy (Kremer, Mansour and Perry 2014), "
    "which the instructions stated. Nobody was in a chain twice. Intervals for obedience are "
    "clustered by participant, and those for rewards by chain."
)
REFERENCE = (
    "Kremer, I., Mansour, Y. and Perry, M. (2014). Implementing the 'wisdom of the crowd'. "
    "Journal of Political Economy 122(5), 988-1012."
)


def build(report: Report) -> Iterator[Html]:
    data = report.data.crowd_advice
    if missing := [name for name in (*DESIGN, *PLAY) if name not in data]:
        raise Refusal(f"the table has no column {missing[0]}")
    known = data["policy"].isin(POLICIES)
    refuse_where(data, ~known, "policy", f"must be one of {', '.join(POLICIES)}")
    for column in DESIGN:
        refuse_where(data, data[column].isna(), column, "theory needs it")
    report.methods.append(METHOD)
    report.references.add(REFERENCE)
    for _, rows in data.groupby(DESIGN):
        first, second, length = rows[DESIGN].iloc[0]
        planner = Planner(first, second, length)
        yield doc.heading(f"Chains of {planner.agents}: A is {first}, and B is {second}")
        yield doc.paragraph(theory(planner))
        arms = {name: outcomes(part) for name in POLICIES if len(part := rows[rows.policy == name])}
        yield from obedience(arms, report.seed)
        caption = (
            "Dots are observed. Solid lines are the theory in the same chains, with the rewards "
            "that they drew; dotted lines are its expectation over all draws."
        )
        yield doc.figure(by_position(arms, planner), caption)
        yield welfare(arms, planner)
        yield benchmarks(planner)
    if "source" in data and (data["source"] == "bot").all():  # a demonstration
        yield from costly_signals(CostlySignals())


def outcomes(rows: pd.DataFrame) -> pd.DataFrame:
    """`obedient` and `due` are what `reward` and `explored` would be in equilibrium."""

    def reward(action: pd.Series) -> pd.Series:
        return rows["reward_1"].where(action == 1, rows["reward_2"])

    tried = rows["earlier"].astype("string").fillna("") + rows["action"].astype("string")
    sent = rows["position"].where(rows["equilibrium_action"] == 2)
    explorer = sent.groupby(codes(rows, "file", "session", "chain")).transform("min")
    return rows.assign(
        due=(rows["position"] >= explorer).astype(float),
        reward=reward(rows["action"]),
        obedient=reward(rows["equilibrium_action"]),
        explored=(tried.str.contains("1") & tried.str.contains("2")).astype(float),
    )


def theory(planner: Planner) -> str:
    limits = ", ".join(
        f"{value:.4g} in place {place}" + f" (with chance {chance:.3g} if equal)" * (chance < 1)
        for place, (value, chance) in enumerate(planner.thresholds()[:10], 2)
    )
    start = f"The optimal policy has B tried if A pays at most {limits}. " * bool(limits)
    return start + planner.explanation()


def obedience(arms: dict[str, pd.DataFrame], seed: int) -> Iterator[Html]:
    rows = []
    remarks: list[str] = []
    for policy, part in arms.items():
        fit = Obedience().fit(part, seed=seed)
        remarks += fit.clusters.notes
        for advice, name in enumerate(NAMES, 1):
            if count := int((part["advice"] == advice).sum()):
                found = (fit.params[name], interval(fit.intervals[name]))
                rows.append((TITLES[policy], "AB"[advice - 1], count, *found))
    columns = ["Policy", "Theory's action", "Decisions", "Share who took it", "95% interval"]
    yield doc.table(pd.DataFrame(rows, columns=columns), "Obedience", places={columns[3]: 3})
    meaning = (
        "Theory's action is the recommendation, or else the action with the higher expected "
        "reward given what was shown."
    )
    yield doc.notes([meaning, *remarks])


def by_position(arms: dict[str, pd.DataFrame], planner: Planner) -> Figure:
    drawing, (tried, earned) = panels(2)
    places = range(1, planner.agents + 1)
    for policy, part in arms.items():
        colour = COLOURS[POLICIES.index(policy)]
        means = part.groupby("position")[["explored", "due", "reward", "obedient"]].mean()
        tried.plot(places, planner.explored(policy, places), ":", color=colour)
        tried.plot(means["due"], color=colour, label=TITLES[policy])
        tried.plot(means["explored"], "o", color=colour)
        earned.plot(places, planner.expected_reward(policy, places), ":", color=colour)
        earned.plot(means["obedient"], color=colour)
        earned.plot(means["reward"], "o", color=colour)
    tried.set(xlabel="Place", ylabel="Share of chains with both tried", ylim=(-0.03, 1.03))
    earned.set(xlabel="Place", ylabel="Mean reward")
    for ax in (tried, earned):
        ax.locator_params(axis="x", integer=True)
    drawing.legend(loc="outside upper center", ncols=len(arms), frameon=False)
    return drawing


def welfare(arms: dict[str, pd.DataFrame], planner: Planner) -> Html:
    rows = []
    for policy, part in arms.items():
        chains = Clusters(codes(part, "file", "session", "chain"), "chain")
        gap = regress(part["reward"] - part["obedient"], chains)
        expected = planner.expected_reward(policy, part["position"].astype(int).tolist())
        rows.append(
            {
                "Policy": TITLES[policy],
                "Chains": chains.count,
                "Full": int((part["position"] == planner.agents).sum()),
                "Observed": part["reward"].mean(),
                "Theory, same draws": part["obedient"].mean(),
                "Difference": gap.value,
                "95% interval": interval(gap.interval).replace(" ", "\N{NO-BREAK SPACE}"),
                "Theory, all draws": sum(expected) / len(expected),
            }
        )
    frame = pd.DataFrame(rows)
    places = dict.fromkeys(frame.select_dtypes(float).columns, 3)
    return doc.table(frame, "Mean reward in the places that were filled", places=places)


def benchmarks(planner: Planner) -> Html:
    rows = []
    for agents in sorted({planner.agents, 100, 1000, 10_000}):
        longer = Planner(planner.first, planner.second, agents)
        each = (total / agents for total in longer.welfare().values())
        rows.append((agents, *each, longer.loss()))
    columns = ["People", *TITLES.values(), "First best", "Total loss"]
    caption = (
        "Expected reward a person, in theory. The loss is the threshold policy's against the "
        "first best, summed over the chain"
    )
    return doc.table(
        pd.DataFrame(rows, columns=columns), caption, places=dict.fromkeys(columns[1:], 3)
    )


def costly_signals(model: CostlySignals) -> Iterator[Html]:
    yield doc.heading("A planner who sees only choices")
    yield doc.paragraph(
        f"Theory alone; nobody played this. A is the good action with chance {model.prior:g}. A "
        f"signal costs {model.cost:g} and exposes a good B with chance {model.accuracy:g}. The "
        f"discount is {model.discount:g}."
    )
    plans = {
        "Full revelation": model.full_revelation(),
        "Three phases": model.three_phase(),
        "First best": model.first_best(),
    }
    rows = [(name, p.buyers, p.wrong_cascade, p.welfare) for name, p in plans.items()]
    columns = ["Policy", "Signals before giving up on B", "Chance of a wrong cascade", "Welfare"]
    yield doc.table(pd.DataFrame(rows, columns=columns), "Costly signals")


SECTION = Section("Crowd advice", 60, ("crowd_advice",), build)
