"""The planning stage."""

from dataclasses import replace
from datetime import date

from citewell.asking import Shape, ask_for, reply_room
from citewell.errors import MalformedReplyError, ServiceError
from citewell.ports import ChatModel, Prompt
from citewell.report.events import Stage
from citewell.research import prompts
from citewell.research.plans import Plan, SubQuestion, plan_in_code
from citewell.research.request import Request
from citewell.research.run import Run

_QUERIES_A_QUESTION = 2


class _PlannedQuestion(Shape):
    question: str
    queries: list[str]


class _Planned(Shape):
    sub_questions: list[_PlannedQuestion]


def make_plan(run: Run, request: Request, planner: ChatModel | None, today: date) -> Plan:
    run.begin(Stage.PLAN, "Planning")
    plan = plan_in_code(request.question, today)
    if planner:
        try:
            plan = _plan_with_model(run, request, planner, today)
        except ServiceError as error:
            run.problem(f"The planner failed, so the plan was made in code. {error}")
    run.store.save_plan(run.id, plan.as_json())
    for each in plan.sub_questions:
        run.step(f"Sub-question: {each.text}", queries=list(each.queries))
    return plan


def _plan_with_model(run: Run, request: Request, planner: ChatModel, today: date) -> Plan:
    limit = request.depth.sub_questions
    system = prompts.PLAN.format(today=today.isoformat(), limit=limit)
    prompt = Prompt(system, request.question, reply_room(planner.window(run.cancel)))
    try:
        return _as_plan(ask_for(_Planned, planner, prompt, run.cancel), limit)
    except MalformedReplyError as error:
        run.step(f"Asking the planner again. {error}")
        prompt = replace(prompt, system=f"{system}\n\nYour last reply was refused: {error}")
        return _as_plan(ask_for(_Planned, planner, prompt, run.cancel), limit)


def _as_plan(planned: _Planned, limit: int) -> Plan:
    sub_questions: dict[str, SubQuestion] = {}
    for each in planned.sub_questions:
        if text := " ".join(each.question.split()):
            queries = [query.strip() for query in each.queries if query.strip()] or [text]
            sub_questions[text] = SubQuestion(text, tuple(queries[:_QUERIES_A_QUESTION]))
    if not sub_questions:
        raise MalformedReplyError("The plan has no sub-question.")
    return Plan(tuple(sub_questions.values())[:limit])
