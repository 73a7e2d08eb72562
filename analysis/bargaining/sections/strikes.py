"""Can a strike be seen coming?"""

from collections.abc import Iterator

from analysis.reporting import document as doc
from analysis.reporting.document import Html, Report, Section

REFERENCE = (
    "Camerer, C. F. (2019). Artificial intelligence and behavioral economics. In The Economics of "
    "Artificial Intelligence: An Agenda, 587-608. University of Chicago Press."
)
METHODS = (
    "Strikes were predicted at each second from the pie, from the cursors' paths up to that "
    "second, and from both (Camerer 2019), by LASSO logit and by gradient boosting. Only trials "
    "still running were scored, by models trained on neither of their players. The penalty and "
    "the number of trees were chosen within the training trials. The area under the ROC curve "
    "(AUC) compares trials within a fold, with intervals clustered by both players."
)


def build(report: Report) -> Iterator[Html]:
    from analysis.bargaining.strikes.prediction import predict_strikes

    result = predict_strikes(report.data.cursor_bargaining, seed=report.seed)
    report.methods.append(METHODS)
    report.references.add(REFERENCE)
    first, *_ = learners = list(result.importance.columns)
    rows = result.table.set_index(["time", "learner"]).loc[[(result.at, first)]]
    pie, process, both = rows.to_dict("records")
    yield doc.paragraph(
        f"After {result.at:g} s, {pie['trials']:,} trials were still running, and "
        f"{pie['strikes']:,} of them ended in a strike. {first} told these from deals with an AUC "
        f"of {pie['auc']:.3f} from the pie alone, {process['auc']:.3f} from the cursors alone "
        f"and {both['auc']:.3f} from both. The gain over the pie alone is {both['gain']:.3f}, 95% "
        f"interval [{both['gain_low']:.3f}, {both['gain_high']:.3f}]. Guessing gives 0.5."
    )
    yield doc.figure(result.plot(), "ROC curves on held-out trials, and AUC with 95% intervals.")
    yield doc.table(
        result.importance.head(8).reset_index().rename(columns={"feature": "Feature"}),
        f"The features that matter: AUC lost at {result.at:g} s when one is shuffled",
        places=dict.fromkeys(learners, 3),
    )
    tables = [
        doc.table(result.by_second(name).rename(columns=str.capitalize), name, places={"Time": 0})
        for name in learners
    ]
    yield doc.tag("details", doc.tag("summary", "AUC second by second"), *tables)
    yield doc.notes(result.notes)


SECTION = Section("Predicting strikes", 42, ("cursor_bargaining",), build)
