"""The reviewer's figures, their targets, and the tables that show them."""

import math
from dataclasses import dataclass
from statistics import fmean

from labelled import PUBLIC_SETS, Row
from measures import (
    GOOD,
    bad_green,
    balanced_accuracy,
    bootstrap,
    good_contradicted,
    good_green,
    overlaps_evidence,
    share,
    wilson,
)

ACCURACY, PERCENT, TIMES, GIGABYTES = "{:.3f}", "{:.1%}", "{:.1f}×", "{:.2f} GB"


@dataclass(frozen=True)
class Answer:
    row: Row
    status: str
    score: float | None
    passage: str | None


@dataclass(frozen=True)
class Estimate:
    value: float
    form: str
    interval: tuple[float, float] = (math.nan, math.nan)
    count: str = ""

    def __str__(self):
        if math.isnan(self.value):
            return "no claims"
        low, high = map(self.form.format, self.interval)
        interval = "" if math.isnan(self.interval[0]) else f"({low}–{high})"
        return " ".join(filter(None, [self.form.format(self.value), interval, self.count]))


@dataclass(frozen=True)
class Figure:
    title: str
    estimate: Estimate
    least: float | None = None
    most: float | None = None

    @property
    def met(self):
        value = self.estimate.value
        return value >= self.least if self.most is None else value <= self.most

    @property
    def target(self):
        word, limit = ("at least", self.least) if self.most is None else ("at most", self.most)
        return f"{word} {self.estimate.form.format(limit)}"


def accuracy_figures(answers):
    """`answers` maps the name of each set to its Answers."""
    wice, public = answers["wice"], [answers[name] for name in PUBLIC_SETS]
    figures = [
        Figure("Balanced accuracy at score 0.5: WiCE", _accuracy([wice]), least=0.78),
        Figure("The same, mean of the four public sets", _accuracy(public), least=0.75),
        Figure("Bad claims green, mean of the four", _mean_share(bad_green, public), most=0.10),
        Figure("Good claims green, mean of the four", _mean_share(good_green, public), least=0.45),
    ]
    for name, title in (("figures", "Figure cases"), ("own figures", "Own figure cases")):
        cases = answers.get(name, [])
        figures += [
            Figure(f"{title}: bad ones green", _count(bad_green, cases), most=0.05),
            Figure(f"{title}: good ones green", _count(good_green, cases), least=0.80),
        ]
    pooled = [answer for each in public for answer in each]
    paraphrases = answers.get("own paraphrases", [])
    return [
        *figures,
        Figure("Own close paraphrases green", _count(good_green, paraphrases), least=0.85),
        Figure("Good claims contradicted, the four pooled", _count(good_contradicted, pooled), most=0.03),
        Figure("The passage overlaps WiCE's gold evidence", _gold_evidence(wice), least=0.90),
    ]


def speed_figures(speed_up, peak_gigabytes, long_page_cost):
    return [
        Figure("Claims a second on WiCE, against the usual recipe", Estimate(speed_up, TIMES), least=15),
        Figure("Peak memory while reviewing", Estimate(peak_gigabytes, GIGABYTES), most=1.5),
        Figure("Time for a page ten times as long", Estimate(long_page_cost, TIMES), most=3),
    ]


def target_table(figures):
    rows = [[each.title, each.estimate, each.target, "yes" if each.met else "NO"] for each in figures]
    return _table(["Figure", "Measured", "Target", "Met"], rows)


def set_table(answers):
    heads = [
        "Set",
        "Claims",
        "Unreviewed",
        "Balanced accuracy",
        "Bad green",
        "Good green",
        "Good contradicted",
    ]
    rows = [
        [
            name,
            len(each),
            sum(answer.status == "unreviewed" for answer in each),
            _accuracy([each]),
            *(_count(measure, each) for measure in (bad_green, good_green, good_contradicted)),
        ]
        for name, each in answers.items()
    ]
    return _table(heads, rows)


def _accuracy(sets):
    return _mean(balanced_accuracy, [_columns(each, "score") for each in sets], ACCURACY)


def _mean_share(measure, sets):
    return _mean(measure, [_columns(each, "status") for each in sets], PERCENT)


def _mean(measure, sets, form):
    value = fmean(float(measure(labels, given)) for _, labels, given in sets)
    return Estimate(value, form, bootstrap(measure, sets))


def _count(measure, answers):
    _, labels, statuses = _columns(answers, "status")
    return _counted(measure(labels, statuses))


def _gold_evidence(answers):
    good = [each for each in answers if each.row.label == GOOD]
    return _counted(
        share(overlaps_evidence(each.passage, each.row.evidence, each.row.document) for each in good)
    )


def _counted(counted):
    return Estimate(counted.value, PERCENT, wilson(counted), f"{counted.hits}/{counted.total}")


def _columns(answers, field):
    return (
        [answer.row.document for answer in answers],
        [answer.row.label for answer in answers],
        [getattr(answer, field) for answer in answers],
    )


def _table(heads, rows):
    """Markdown that also lines up in a terminal."""
    cells = [[str(cell) for cell in row] for row in (heads, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)
