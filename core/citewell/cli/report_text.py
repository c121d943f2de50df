"""A report for the terminal: every claim carries its status in words."""

from collections.abc import Iterator

from citewell.report.drafts import Block, BlockKind, Claim
from citewell.report.reports import Report, ReportStatus
from citewell.report.sources import Source
from citewell.report.verdicts import MARKS, Status

_INDENT = " " * 16


def status_words(status: ReportStatus) -> str:
    return status.replace("_", " ")


def report_text(report: Report) -> str:
    claims = {claim.id: claim for claim in report.draft.claims}
    sections = [
        list(_banner(report)),
        [line for block in report.draft.blocks for line in _block(report, block, claims)],
        _listed("Sources", [_source(source) for source in report.sources]),
        _listed("Steps that failed", [f"- {problem}" for problem in report.problems]),
    ]
    return "\n\n".join("\n".join(lines).strip("\n") for lines in sections if lines)


def _banner(report: Report) -> Iterator[str]:
    summary = report.summary
    yield report.question
    yield f"Report {report.id}: {status_words(report.status)}."
    if summary.claim_count:
        supported = summary.counts.get(Status.SUPPORTED, 0)
        yield f"{supported} of {summary.claim_count} claims are supported by their sources."
        yield "   ".join(
            f"{MARKS[status]} {summary.counts[status]} {status}"
            for status in Status
            if summary.counts.get(status)
        )
    if report.reviewer_failure:
        yield f"The reviewer failed. {report.reviewer_failure}"
    yield from filter(None, [report.failure, *report.notices])
    yield from (f"Gap: {gap}" for gap in report.gaps)


def _block(report: Report, block: Block, claims: dict[str, Claim]) -> Iterator[str]:
    is_row = block.kind in (BlockKind.TABLE_HEADER, BlockKind.TABLE_ROW)
    if block.kind is BlockKind.HEADING:
        yield ""
    for part in block.parts[:1] if is_row else block.parts:
        if part.claim_id:
            yield from _claim(report, claims[part.claim_id])
        elif block.kind is BlockKind.HEADING:
            yield f"{'#' * block.level} {part.text}"
        else:
            yield _INDENT + (
                " | ".join(cell.text for cell in block.parts)
                if is_row
                else part.text.replace("\n", f"\n{_INDENT}")
            )


def _claim(report: Report, claim: Claim) -> Iterator[str]:
    verdict = report.verdict(claim)
    label = f"{MARKS[verdict.status]} {verdict.status}"
    yield f"{label:{len(_INDENT)}}{claim.text} {list(claim.sources) or ''}".rstrip()
    if verdict.status is not Status.SUPPORTED:
        yield f"{_INDENT}  Why: {verdict.reason}"


def _source(source: Source) -> str:
    state = source.state.replace("_", " ") + (f", {source.via}'s copy" if source.via else "")
    return f"[{source.number}] {source.title}: {source.url} ({state})"


def _listed(title: str, lines: list[str]) -> list[str]:
    return [title, *lines] if lines else []
