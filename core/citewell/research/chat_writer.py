"""Writing with a chat model."""

from dataclasses import dataclass
from datetime import date

from citewell.asking import Shape, as_data, ask_for
from citewell.ports import ChatModel, Prompt
from citewell.report.drafts import Claim, Draft
from citewell.report.importers.numbered import without_source_list
from citewell.report.verdicts import Verdict
from citewell.research import prompts
from citewell.research.writer import Assignment, Faults, Proposal

_PASSAGES_A_FAULT = 3


class _Replacement(Shape):
    claim: int
    text: str


class _Answer(Shape):
    question: int
    text: str


class _Repaired(Shape):
    replacements: list[_Replacement]
    answers: list[_Answer]


@dataclass(frozen=True)
class ChatWriter:
    chat: ChatModel
    today: date
    rewords = True

    @property
    def name(self) -> str:
        return self.chat.name

    def write(self, assignment: Assignment) -> str:
        run, request = assignment.run, assignment.request
        questions = [each.text for each in assignment.plan.sub_questions]
        matches = assignment.in_hand.best_for_each(questions, request.depth.passages_a_question)
        if not matches:
            return ""

        def send(prompt: Prompt, passages: int) -> str:
            run.step(f"Sending {passages} of the {len(matches)} best passages to {self.name}")
            return self.chat.complete(prompt, run.cancel, run.show_text).text

        system = prompts.WRITE.format(today=self.today.isoformat(), words=request.depth.words)
        task = "\n".join(
            [f"Question: {request.question}", "Sub-questions:", *(f"- {each}" for each in questions)]
        )
        return without_source_list(prompts.with_sources(self.chat, system, task, matches, run.cancel, send))

    def repair(self, assignment: Assignment, faults: Faults) -> Proposal:
        cancel = assignment.run.cancel
        claims = dict(enumerate(faults.claims, 1))
        questions = dict(enumerate(faults.questions, 1))
        task = [as_data("draft", faults.draft.markdown)]
        task += [_failed_claim(number, faults.draft, *failed) for number, failed in claims.items()]
        task += [f"Open question {number}: {text}" for number, text in questions.items()]
        queries = [
            *(claim.text for claim, _ in faults.claims),
            *faults.questions,
            assignment.request.question,
        ]
        repaired = prompts.with_sources(
            self.chat,
            prompts.REPAIR.format(today=self.today.isoformat()),
            "\n".join(task),
            assignment.in_hand.best_for_each(queries, _PASSAGES_A_FAULT),
            cancel,
            lambda prompt, _: ask_for(_Repaired, self.chat, prompt, cancel),
        )
        return Proposal(
            {claims[each.claim][0].id: each.text for each in repaired.replacements if each.claim in claims},
            {questions[each.question]: each.text for each in repaired.answers if each.question in questions},
        )


def _failed_claim(number: int, draft: Draft, claim: Claim, verdict: Verdict) -> str:
    lines = [
        f"Claim {number}: {draft.markdown[claim.start : claim.end]}",
        f"{verdict.status}: {verdict.reason}",
    ]
    lines += [f"Source [{passage.source}] says: {passage.text}" for passage in verdict.passages[:2]]
    return as_data("failed", "\n".join(lines))
