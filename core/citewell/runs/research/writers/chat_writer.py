"""Writing with a chat model: a short report in one call, and a longer one a section at a time."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date
from itertools import accumulate

from citewell.asking import Shape, as_data, ask_for, prompt_room, reply_room
from citewell.citations.claims import as_label, split_draft
from citewell.citations.imports.source_lists import without_source_list
from citewell.citations.revisions import DraftSection, sections_of
from citewell.concurrency import in_parallel
from citewell.errors import BudgetSpentError, MalformedReplyError, ServiceError
from citewell.ports import ChatModel, Prompt, estimate_tokens
from citewell.report.appendix import take_apart
from citewell.report.drafts import Claim, Draft
from citewell.report.sources import Passage
from citewell.report.verdicts import Verdict
from citewell.retrieval.ranker import Match
from citewell.review.passages.statements import statement_of
from citewell.runs.budget import note_cut
from citewell.runs.request import Request
from citewell.runs.research import prompts
from citewell.runs.research.evidence.rivals import Rivalry, find_rivals
from citewell.runs.research.writers import outlines
from citewell.runs.research.writers.extracts import Extract, reprints_in, under_headings
from citewell.runs.research.writers.material import Material
from citewell.runs.research.writers.outlines import PlannedSection
from citewell.runs.research.writers.tidying import as_section, without_empty_parts, without_repeats
from citewell.runs.research.writers.writer import Assignment, Faults, Proposal
from citewell.runs.run import Run
from citewell.runs.sources import SourceSet, in_turns

FEW_CLAIMS = 3  # a report of no more than these needs no heading and no summary
_OUTLINE = "outline"  # a checkpoint
_PASSAGES_A_FAULT = 3
_ONE_CALL = 400  # words
_WORDS_A_SECTION, _SHORTEST_SECTION, _LONGEST_SUMMARY = 350, 60, 250
_AT_ONCE = 8
_SMALL_WINDOW = 16_384  # tokens; such a server mostly runs on a laptop, where calls would only queue
_PROMPTS_SHARE = 0.4  # of the money left; the rest is for replies, and for text that is denser than we guess
_WORDING_TOKENS = 60  # of a section's task, beside the question and the outline
_LEAST_ROOM = 2_500  # tokens of evidence, however tight the budget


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
class _Call:
    """All that one call needs, so that it can be made on any thread."""

    heading: str  # blank for a whole report
    system: str
    task: str
    matches: Sequence[Match]
    described: Mapping[int, str]


def stored_outline(run: Run) -> list[PlannedSection]:
    return [PlannedSection(**each) for each in run.load_checkpoint(_OUTLINE) or ()]


@dataclass(frozen=True)
class ChatWriter:
    chat: ChatModel
    today: date
    affordable: Callable[[], float] = lambda: math.inf  # tokens of prompt that the budget would still pay for
    rewords = True

    @property
    def name(self) -> str:
        return self.chat.name

    def write(self, assignment: Assignment) -> str:
        run, request, sources = assignment.run, assignment.request, assignment.sources
        questions = [each.text for each in assignment.plan.sub_questions]
        material = Material(sources)
        best = material.best(questions, request.depth.passages_a_question)
        if not best:
            return ""
        rivalries = find_rivals(" ".join([request.question, *questions]), sources, run.cancel)
        if request.length <= _ONE_CALL and not assignment.plan.outline:
            [matches] = material.filled([best], request.depth.whole_pages, self._room(run, "answer", 1))
            matches = [*_sides(sources, rivalries, matches), *matches]
            system = self._system(prompts.SHORT, request.length)
            task = "\n".join([*_asked(assignment), *_notes(sources, matches, rivalries)])
            call = _Call("", system, task, matches, material.described(matches))
            written = without_source_list(self._make(call, run, run.show_text))
        else:
            sections = self._outline(assignment, material, best)
            texts = self._side_by_side(run, self._calls(assignment, sections, material, best, rivalries))
            written = _joined(assignment, sections, texts)
        return _finished(written, assignment, rivalries)

    def summary(self, assignment: Assignment, heading: str, claims: Sequence[Claim], wish: str = "") -> str:
        """From these claims alone: the model sees no source."""
        run, request = assignment.run, assignment.request
        system = self._system(prompts.SUMMARY, _summary_words(request))
        task = "\n".join([*_asked(assignment), wish])
        window = self.chat.window(run.cancel)
        findings = _listed(claims, prompt_room(window, system + task))
        prompt = Prompt(system, f"{as_data('findings', findings)}\n\n{task}", reply_room(window))
        return as_section(self.chat.complete(prompt, run.cancel).text, heading)

    def again(
        self, assignment: Assignment, draft: Draft, section: DraftSection, others: Sequence[Claim], wish: str
    ) -> str:
        """A new text for the section, which repeats none of the report's `others` claims."""
        run, request, material = assignment.run, assignment.request, Material(assignment.sources)
        covers = next((each.covers for each in stored_outline(run) if each.heading == section.heading), "")
        planned = PlannedSection(section.heading, covers)
        queries = [*_queries(planned, request), f"{section.heading} {wish}"]
        queries += [claim.text for claim in draft.claims if section.holds(claim)][:_PASSAGES_A_FAULT]
        best = material.best(queries, request.depth.passages_a_question)
        if not best:
            return ""
        [matches] = material.filled([best], request.depth.whole_pages, self._room(run, wish, 1))
        share = reply_room(self.chat.window(run.cancel)) // 4
        current = draft.markdown[section.start : section.end].strip()
        task = [
            *_asked(assignment),
            *_notes(assignment.sources, matches, ()),
            "The rest of the report says this already:",
            as_data("findings", _listed(others, share)),
            "The section that you write, and the text that yours replaces:",
            as_data("section", planned.line),
            as_data("draft", current[: 3 * share]),
            wish,
        ]
        count = sum(each.level == section.level for each in sections_of(draft))
        words = self._section_words(run, max(request.length // count, 2 * len(current.split())))
        system = self._system(prompts.SECTION, words)
        call = _Call(section.heading, system, "\n".join(task), matches, material.described(matches))
        text = as_section(self._make(call, run, None), section.heading, section.level)
        return new_points(run, section.heading, text, others)

    def repair(self, assignment: Assignment, faults: Faults) -> Proposal:
        cancel = assignment.run.cancel
        claims = dict(enumerate(faults.claims, 1))
        questions = dict(enumerate(faults.questions, 1))
        draft = take_apart(faults.draft)[0].markdown
        failed = [_failed_claim(number, faults.draft, *each) for number, each in claims.items()]
        # A long report would leave a small window no room for the sources.
        room = prompt_room(self.chat.window(cancel), prompts.REPAIR) * 2 // 3
        sizes = list(accumulate(map(estimate_tokens, [*failed, draft])))
        task = [as_data("draft", draft)] if sizes[-1] <= room else []
        task += failed[: max(bisect_right(sizes, room), 1)]
        task += [f"Open question {number}: {text}" for number, text in questions.items()]
        queries = [
            *(claim.text for claim, _ in faults.claims),
            *faults.questions,
            assignment.request.question,
        ]
        material = Material(assignment.sources)
        matches = material.best(queries, _PASSAGES_A_FAULT)
        repaired = prompts.with_sources(
            self.chat,
            prompts.REPAIR.format(today=self.today.isoformat()),
            "\n".join(task),
            matches,
            cancel,
            lambda prompt, _: ask_for(_Repaired, self.chat, prompt, cancel),
            material.described(matches),
        )
        return Proposal(
            {claims[each.claim][0].id: each.text for each in repaired.replacements if each.claim in claims},
            {questions[each.question]: each.text for each in repaired.answers if each.question in questions},
        )

    def _outline(
        self, assignment: Assignment, material: Material, best: Sequence[Match]
    ) -> list[PlannedSection]:
        run, plan = assignment.run, assignment.plan
        if sections := stored_outline(run):
            return sections
        try:
            sections = outlines.from_lines(plan.outline) or self._proposed(assignment, material, best)
        except MalformedReplyError as error:
            run.problem(f"The outline follows the plan, because the writer's was of no use. {error}")
        sections = sections or outlines.from_plan(plan) or [PlannedSection("Findings")]
        run.save_checkpoint(_OUTLINE, [asdict(each) for each in sections])
        run.step(f"Outline: {'; '.join(each.heading for each in sections)}")
        return sections

    def _proposed(
        self, assignment: Assignment, material: Material, best: Sequence[Match]
    ) -> list[PlannedSection]:
        run, request = assignment.run, assignment.request
        most = max(2, request.length // _WORDS_A_SECTION)
        system = prompts.OUTLINE.format(
            today=self.today.isoformat(),
            words=request.length,
            most=most,
            further=outlines.further_parts(request.depth_name, assignment.plan.kind),
        )
        matches = prompts.fitting(best, self._room(run, _OUTLINE, most + 1))
        outlined = prompts.with_sources(
            self.chat,
            system,
            "\n".join(_asked(assignment)),
            matches,
            run.cancel,
            lambda prompt, _: ask_for(
                outlines.Outlined, self.chat, replace(prompt, low_effort=True), run.cancel
            ),
            material.described(matches),
        )
        return outlines.usable((each.heading, each.covers) for each in outlined.sections)

    def _calls(
        self,
        assignment: Assignment,
        sections: Sequence[PlannedSection],
        material: Material,
        best: Sequence[Match],
        rivalries: Sequence[Rivalry],
    ) -> list[_Call]:
        """Each sub-question's evidence, and each rivalry, goes to the one section that is nearest to it."""
        run, request, sources = assignment.run, assignment.request, assignment.sources
        queries = [_queries(each, request) for each in sections]
        for question in assignment.plan.sub_questions:
            queries[outlines.nearest(question.text, sections)].append(question.text)
        ranked = [material.best(each, request.depth.passages_a_question) or best for each in queries]
        outline = as_data("outline", "\n".join(each.line for each in sections))
        told = estimate_tokens("\n".join([*_asked(assignment), outline])) + _WORDING_TOKENS
        room = self._room(run, "sections", len(sections))
        filled = material.filled(ranked, request.depth.whole_pages, max(room - told, min(room, _LEAST_ROOM)))
        words = self._section_words(run, (request.length - _summary_words(request)) // len(sections))
        system, calls = self._system(prompts.SECTION, words), []
        for at, (section, found) in enumerate(zip(sections, filled, strict=True)):
            rivals = [each for each in rivalries if outlines.nearest(each.words, sections) == at]
            matches = [*_sides(sources, rivals, found), *found]
            task = [*_asked(assignment), *_notes(sources, matches, rivals)]
            if others := [each.line for each in sections if each is not section]:
                task += ["Others write these sections:", as_data("outline", "\n".join(others))]
            task += ["The section that you write:", as_data("section", section.line)]
            calls.append(
                _Call(section.heading, system, "\n".join(task), matches, material.described(matches))
            )
        return calls

    def _side_by_side(self, run: Run, calls: Sequence[_Call]) -> list[str | None]:
        """Each section's text; None where the budget ran out. A resumed run pays only for those it lacks."""
        texts: list[str | None] = [run.load_checkpoint(f"section {at}") for at in range(len(calls))]
        arriving = [text or "" for text in texts]
        failures: list[ServiceError] = []

        def show(at: int, text: str) -> None:
            arriving[at] = text
            shown = zip(calls, arriving, strict=True)
            whole = "\n\n".join(f"## {call.heading}\n\n{each}" for call, each in shown if each)
            run.show_text(whole if len(calls) > 1 else text)

        def write(at: int) -> None:
            try:
                if not failures:
                    written = self._make(calls[at], run, lambda text: show(at, text))
                    texts[at] = as_section(written, calls[at].heading)
            except ServiceError as error:  # the calls under way are paid for, so they are waited for
                failures.append(error)
            if texts[at]:
                run.save_checkpoint(f"section {at}", texts[at])

        waiting = [at for at, text in enumerate(texts) if text is None]
        at_once = _AT_ONCE if self.chat.window(run.cancel) > _SMALL_WINDOW else 1
        for done, _ in enumerate(in_parallel(waiting, write, at_once, run.cancel), 1):
            run.progress("Writing", done, len(waiting))
        for error in failures:
            if not (isinstance(error, BudgetSpentError) and any(texts)):
                raise error
        if failures:
            note_cut(run, f"The budget ran out before every section was written. {failures[0]}")
        return texts

    def _make(self, call: _Call, run: Run, show: Callable[[str], None] | None) -> str:
        def send(prompt: Prompt, passages: int) -> str:
            purpose = call.heading and f", for “{call.heading}”"
            run.step(f"Sending {passages} of the {len(call.matches)} best passages to {self.name}{purpose}")
            return self.chat.complete(prompt, run.cancel, show).text

        return prompts.with_sources(
            self.chat, call.system, call.task, call.matches, run.cancel, send, call.described
        )

    def _system(self, shape: str, words: int) -> str:
        return prompts.WRITE.format(today=self.today.isoformat(), shape=shape, words=words)

    def _section_words(self, run: Run, wanted: int) -> int:
        return min(max(wanted, _SHORTEST_SECTION), reply_room(self.chat.window(run.cancel)) // 2)

    def _room(self, run: Run, name: str, calls: int) -> int:
        """Tokens of evidence for each of these calls. It is kept, so that a resumed run asks the same."""
        if (room := run.load_checkpoint(f"room for {name}")) is None:
            paid_for = max(_PROMPTS_SHARE * self.affordable() / calls, _LEAST_ROOM)
            room = int(
                min(paid_for, prompt_room(self.chat.window(run.cancel), prompts.WRITE + prompts.SECTION))
            )
            if room >= _LEAST_ROOM:  # with less, the analyst may well go on with another model
                run.save_checkpoint(f"room for {name}", room)
        return int(room)


def _asked(assignment: Assignment) -> list[str]:
    request = assignment.request
    lines = [f"Question: {request.question}", "Sub-questions:"]
    lines += [f"- {each.text}" for each in assignment.plan.sub_questions]
    return [*lines, f"{prompts.INSTRUCTIONS} {request.instructions}"] if request.instructions else lines


def _queries(section: PlannedSection, request: Request) -> list[str]:
    """A bare heading such as "Risks" does not say whose."""
    return [section.line] if section.covers else [section.heading, f"{section.heading} {request.question}"]


def _summary_words(request: Request) -> int:
    return min(max(request.length // 10, _SHORTEST_SECTION), _LONGEST_SUMMARY)


def _listed(claims: Sequence[Claim], room: int) -> str:
    """As many as fit, in the report's order. The sections take turns, so that a cut is fair to all."""
    by_heading: dict[str, list[Claim]] = {}
    for claim in claims:
        by_heading.setdefault(claim.heading, []).append(claim)
    lines = {}
    for claim in in_turns(by_heading.values()):
        line = f"- {statement_of(claim)} {''.join(f'[{number}]' for number in claim.sources)}"
        if (room := room - estimate_tokens(line) - 1) >= 0:
            lines[claim.start] = line
    return "\n".join(lines[start] for start in sorted(lines))


def _joined(assignment: Assignment, sections: Sequence[PlannedSection], texts: Sequence[str | None]) -> str:
    run, parts = assignment.run, []
    said: list[Claim] = []
    for number, (section, written) in enumerate(zip(sections, texts, strict=True), 1):
        if written is None:
            run.store.add_failed_step(run.id, f"The budget ran out before “{section.heading}” was written.")
        elif text := new_points(run, section.heading, written, said):
            said += split_draft(text).claims
            parts.append(f"## {as_label(section.heading, f'Part {number}')}\n\n{text}")
        else:
            run.step(left_out := f"The section “{section.heading}” is left out: it had nothing to add.")
            if assignment.plan.outline:
                run.store.add_notice(run.id, left_out)
    if len(sections) == 1 and 0 < len(said) <= FEW_CLAIMS and not assignment.plan.outline:
        return parts[0].partition("\n\n")[2]
    # With no claim at all it is the writer that failed, and not the sources.
    return "\n\n".join(parts) + "\n"


def new_points(run: Run, heading: str, text: str, said: Sequence[Claim]) -> str:
    text, repeats = without_repeats(text, said)
    for claim in repeats:
        words = "Withheld." if run.withheld else claim.text
        run.step(f"Left out of “{heading}”, as another section says it: {words}")
    return text


def _sides(sources: SourceSet, rivalries: Sequence[Rivalry], matches: Sequence[Match]) -> list[Match]:
    """The rival sentences that no passage holds."""
    sides = {(side.source, side.start, side.sentence) for each in rivalries for side in each.sides}
    return [
        Match(
            Passage(source.number, source.sha256 or "", start, start + len(sentence), sentence),
            sources.safe_title(source),
            1.0,
        )
        for source, start, sentence in sides
        if not any(each.passage.source == source.number and sentence in each.passage.text for each in matches)
    ]


def _notes(sources: SourceSet, matches: Sequence[Match], rivalries: Sequence[Rivalry]) -> list[str]:
    given = {match.passage.source for match in matches}
    notes = [
        f"Source [{origin}] was found {copies + 1} times, as reprints of one text. You have one copy. "
        "It is one origin: never present it as several sources that agree."
        for origin, copies in Counter(reprints_in(sources).values()).items()
        if origin in given
    ]
    if rivalries:
        notes.append("These figures are rivals. Give them side by side, each with its own citation.")
        notes += [as_data("rivals", each.words) for each in rivalries]
    return notes


def _finished(markdown: str, assignment: Assignment, told: Sequence[Rivalry]) -> str:
    """Without its empty parts, and with the rival figures that it left out."""
    request = assignment.request
    kept = without_empty_parts(markdown, has_appendix=request.depth_name == "deep")
    draft = split_draft(kept)
    if not draft.claims:
        return kept
    said = " ".join(claim.text for claim in draft.claims)
    rivalries = [*told, *find_rivals(request.question, assignment.sources, assignment.run.cancel, said)]
    missing = [Extract.of_rivalry(each) for each in rivalries if not each.is_shown_in(draft)]
    return f"{kept.rstrip()}\n\n{under_headings(list(dict.fromkeys(missing)), 2)}\n" if missing else kept


def _failed_claim(number: int, draft: Draft, claim: Claim, verdict: Verdict) -> str:
    lines = [
        f"Claim {number}: {draft.markdown[claim.start : claim.end]}",
        f"{verdict.status}: {verdict.reason}",
    ]
    lines += [f"Source [{passage.source}] says: {passage.text}" for passage in verdict.passages[:2]]
    return as_data("failed", "\n".join(lines))
