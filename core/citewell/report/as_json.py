"""The JSON that programs are promised. Fields may be added, never changed or removed."""

from typing import Any

from citewell.report.drafts import Claim
from citewell.report.reports import Report, Summary
from citewell.report.sources import Source
from citewell.report.spending import Sent, Spending
from citewell.report.verdicts import Status, Verdict


def summary_json(summary: Summary) -> dict[str, Any]:
    return {"id": summary.id, "question": summary.question, "status": summary.status}


def report_json(report: Report) -> dict[str, Any]:
    summary = report.summary
    return summary_json(summary) | {
        "failure": report.failure or report.reviewer_failure or None,
        "counts": {status: summary.counts.get(status, 0) for status in Status},
        "gaps": list(report.gaps),
        "notices": list(report.notices),
        "problems": list(report.problems),
        "coverage": [
            {"question": each.question, "answered": each.answered, "probability": each.probability}
            for each in report.coverage
        ],
        "signed_off": None,
        "markdown": report.draft.markdown,
        "claims": [_claim_json(claim, report.verdict(claim)) for claim in report.draft.claims],
        "sources": [_source_json(source) for source in report.sources],
        "spending": _spending_json(report.spending)
        | {"by_stage": {stage: _spending_json(each) for stage, each in report.spending.by_stage.items()}},
    }


def sent_json(sent: Sent) -> dict[str, Any]:
    return {
        "at": sent.at.isoformat(),
        "stage": sent.stage,
        "recipient": sent.recipient,
        "what": sent.what,
        "text": sent.text,
    }


def _spending_json(spending: Spending) -> dict[str, Any]:
    return {
        "searches": spending.searches,
        "input_tokens": spending.input_tokens,
        "output_tokens": spending.output_tokens,
        "dollars": None if spending.dollars is None else round(spending.dollars, 9),
    }


def _claim_json(claim: Claim, verdict: Verdict) -> dict[str, Any]:
    return {
        "id": claim.id,
        "text": claim.text,
        "kind": claim.kind,
        "status": verdict.status,
        "sources": list(claim.sources),
        "score": verdict.score,
        "reviewer": verdict.reviewer,
        "reason": verdict.reason,
        "route": verdict.route or None,
        "model": verdict.model or None,
        "threshold": verdict.threshold,
        "unsupported_words": [claim.text[start:end] for start, end in verdict.unsupported_words],
        "decision": None,
        "passages": [
            {
                "source": each.source,
                "start": each.start,
                "end": each.end,
                "text": each.text,
                "page": each.page_number,
            }
            for each in verdict.passages
        ],
    }


def _source_json(source: Source) -> dict[str, Any]:
    return {
        "number": source.number,
        "url": source.url,
        "title": source.title,
        "state": source.state,
        "reason": source.reason,
        "via": source.via or None,
        "fetched_at": source.fetched_at.isoformat() if source.fetched_at else None,
        "sha256": source.sha256,
        "held_back": source.held_back or None,
        "reprint_of": source.reprint_of,
    }
