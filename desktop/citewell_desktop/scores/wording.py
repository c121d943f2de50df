"""A reviewer's figures, in words."""

from citewell.app.scores import NEAR, ReviewerScores
from citewell.review.calibration import FEWEST_OF_EACH
from citewell_desktop.display.wording import counted


def distribution(scores: ReviewerScores) -> str:
    verbatim = f" Left out: {counted(scores.verbatim, 'verbatim quote')}." if scores.verbatim else ""
    return (
        f"Of {counted(scores.total, 'claim')}, {scores.approved:,} green (solid), the rest hatched.{verbatim}"
    )


def approval(scores: ReviewerScores) -> str:
    if not scores.total:
        return ""
    share = scores.approved / scores.total
    return f"The share of claims that came out green: {share:.0%} in all{_aside(scores)}."


def _aside(scores: ReviewerScores) -> str:
    return ", verbatim quotes aside" if scores.verbatim else ""


def open_gate(scores: ReviewerScores) -> str:
    if not scores.open_gate:
        return ""
    green, total = scores.open_gate
    return (
        f"⚠ This gate hardly ever closes: {green:,} of its latest {total:,} verdicts are green, "
        "verbatim quotes aside. Either the drafts are very good or the reviewer approves anything. "
        "Check a sample of green claims."
    )


def agreement(scores: ReviewerScores) -> str:
    agreed = scores.agreement
    if not agreed.total:
        return ""
    same = agreed.green_holds + agreed.flagged_wrong
    return (
        f"You agreed with {same:,} of {counted(agreed.total, 'verdict')}{_aside(scores)}. "
        f"Green but wrong: {agreed.green_wrong:,} of {agreed.green_holds + agreed.green_wrong:,}. "
        f"Flagged but holds: {agreed.flagged_holds:,} of {agreed.flagged_holds + agreed.flagged_wrong:,}. "
        "Solid holds, hatched is wrong."
    )


def coverage(scores: ReviewerScores) -> str:
    if not scores.rated_runs:
        return ""
    return f"{counted(len(scores.rated_runs), 'rated run')}: mean coverage score across, your rating up."


def near_misses(scores: ReviewerScores) -> str:
    if not scores.near_misses:
        return f"No claim in a report scored within {NEAR:.2f} of the threshold."
    return f"Within {NEAR:.2f} of the threshold, closest first. Double-click or Enter opens the claim."


def calibration(scores: ReviewerScores) -> str:
    applied = "A calibration is applied to this reviewer's new verdicts. " if scores.applied else ""
    if scores.reviewer.name == "chat":
        return "A chat model gives an answer rather than a score, so there is nothing to calibrate."
    if not (fit := scores.fit):
        holds = sum(each.holds for each in scores.examples)
        return (
            f"{applied}A fit needs {FEWEST_OF_EACH} decisions of each kind, on supported or unsure claims "
            f"that the model scored. So far: {holds:,} Holds, {len(scores.examples) - holds:,} Wrong."
        )
    before, after = fit.before, fit.after
    figures = (
        f"{applied}Cross-validated on {counted(len(scores.examples), 'decision')}, a fit takes the error "
        f"(Brier score) from {before.brier:.3f} to {after.brier:.3f}, wrong claims in green from "
        f"{before.wrongly_green:,} to {after.wrongly_green:,}, and sound claims flagged from "
        f"{before.wrongly_flagged:,} to {after.wrongly_flagged:,}."
    )
    if fit.calibration.slope <= 0:
        return f"{figures} But higher scores do not go with claims that hold, so it is not offered."
    if not fit.helps:
        return f"{figures} That gains too little, so it is not offered."
    return f"{figures} A gain of {fit.gain:.0%}. Verdicts already given stay as they are."
