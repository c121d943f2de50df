"""The commands and their flags."""

import math
from argparse import ArgumentParser, ArgumentTypeError, _SubParsersAction
from datetime import date
from pathlib import Path

from citewell import __version__
from citewell.runs.request import DEPTHS
from citewell.settings import BUILTIN_SOURCES


def parser() -> ArgumentParser:
    root = ArgumentParser(
        prog="citewell",
        description="Research a question, and check every claim against a saved copy of the page it cites.",
        epilog="Exit codes: 0 done, 1 failed, 2 wrong call, 3 not approved (with --strict).",
        allow_abbrev=False,  # an abbreviation would break when a flag is added
    )
    root.add_argument("--version", action="version", version=f"citewell {__version__}")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, strict: str = "the report is approved") -> ArgumentParser:
        return _command(commands, name, purpose, strict)

    research = command("research", "Research a question, and print the reviewed report")
    research.add_argument("question", metavar="QUESTION")
    _add_sources(research)
    _add_bounds(research)
    writing = research.add_argument_group("writing, with a chat model").add_argument
    writing(
        "--instructions", metavar="TEXT", default="", help="audience, outline and tone, in your own words"
    )
    writing("--words", metavar="N", type=int, help="about how long; the depth sets the default")
    rewrite = command("rewrite", "Have a chat model write one section of a report again, and review it")
    rewrite.add_argument("id", metavar="ID")
    rewrite.add_argument("section", metavar="SECTION", help="its heading, or its number")
    rewrite.add_argument("--instructions", metavar="TEXT", default="", help="what should be different")

    compare = command("compare", "Fill a grid of names by figures, with a reviewed claim for each cell")
    for flag, value, purpose in (
        ("--row", "NAME", "whom a row is about"),
        ("--column", "QUESTION", "the figure that a column asks for"),
    ):
        compare.add_argument(
            flag, metavar=value, action="append", default=[], help=f"{purpose}; may be repeated"
        )
    compare.add_argument("--add-to", metavar="ID", default="", help="add them to this report's grid")
    _add_sources(compare)
    _add_bounds(compare)

    audit = command("audit", "Check a report from ChatGPT, Gemini, Perplexity, Claude or a colleague")
    audit.add_argument(
        "file",
        metavar="FILE",
        type=lambda text: None if text == "-" else _path(text),
        help="Markdown, text, HTML, Word, PDF or a conversation's JSON; - reads text from standard input",
    )
    _add_docs(
        audit,
        "a file or folder of documents that the report cites by name, or, if it cites nothing, rests on",
    )
    audit.add_argument(
        "--find-sources", action="store_true", help="look in --docs for the source of each uncited claim"
    )
    audit.add_argument(
        "--no-fetch", action="store_true", help="store and print what was understood; read no source"
    )
    command(
        "recheck", "Fetch a report's pages again, and list the claims whose support changed"
    ).add_argument("id", metavar="ID")

    show = command("show", "Print a stored report")
    show.add_argument("id", metavar="ID")
    show.add_argument("--sent", action="store_true", help="list what left this computer, and for whom")
    command("resume", "Go on with a run that was stopped, failed or was killed").add_argument(
        "id", metavar="ID"
    )
    command(
        "review", "Review again the claims that are unchecked, or that an earlier reviewer judged"
    ).add_argument("id", metavar="ID")
    command("list", "List the stored reports", "every report is approved")
    search = command("search", "Search reports, claims, saved pages, notes and stories", "something is found")
    search.add_argument("text", metavar="TEXT")
    export = command("export", "Save a stored report as a file")
    export.add_argument("id", metavar="ID")
    export.add_argument(
        "-o", dest="file", metavar="FILE", type=_path, required=True, help="its ending chooses the format"
    )
    export.add_argument(
        "--working", action="store_true", help="also notes, removed text, paths and uncited files"
    )
    export.add_argument(
        "--client", action="store_true", help="a clean copy with footnotes, as Word, PDF or Markdown"
    )
    command("import", "Add and review a report that was exported as JSON").add_argument(
        "file", metavar="FILE", type=_path
    )
    for name, purpose in (
        ("backup", "Save the library, settings and profile in one file; runs may go on"),
        ("restore", "Put a backup in the library's place, keeping what it replaces"),
    ):
        command(name, purpose, strict="").add_argument("file", metavar="FILE", type=_path)
    read = command("read", "Print the text that a reviewer would get", "it was read whole")
    read.add_argument("target", metavar="FILE_OR_URL")
    check = command("check", "Check JSON Lines of {id, claim, document}", "every claim is supported")
    check.add_argument("file", metavar="PAIRS.jsonl", type=_path)
    _add_radar(commands)
    command("digest", "Save and deliver what is new since the last digest", strict="")
    command(
        "demo",
        "Research, audit, compare and tie out the sample; no account needed",
        "its reports are approved",
    )
    command("models", "Download the local models now", strict="").add_argument(
        "folder",
        metavar="FOLDER",
        type=_path,
        nargs="?",
        help="copy them here, for a computer with no network",
    )
    command("doctor", "Check the setup, and say which reviewer is live", "no check fails").add_argument(
        "--online", action="store_true", help="also try the default web search"
    )
    purpose = "Serve the library to an AI assistant, over standard input and output"
    mcp = commands.add_parser("mcp", help=purpose, description=purpose, allow_abbrev=False)
    _add_docs(mcp, "a file or folder that the assistant may have read")
    return root


def _command(
    group: "_SubParsersAction[ArgumentParser]", name: str, purpose: str, strict: str
) -> ArgumentParser:
    added = group.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
    added.add_argument("--json", action="store_true", help="print JSON")
    if strict:
        added.add_argument("--strict", action="store_true", help=f"exit with 3 unless {strict}")
    return added


def _add_radar(commands: "_SubParsersAction[ArgumentParser]") -> None:
    purpose = "Watch feeds for stories that matter to you"
    radar = commands.add_parser("radar", help=purpose, description=purpose, allow_abbrev=False)
    actions = radar.add_subparsers(dest="action", required=True, metavar="ACTION")
    _command(actions, "add", "Add a source", strict="").add_argument(
        "source",
        metavar="URL",
        help=f"a feed's or a site's address, an OPML file, one of {', '.join(BUILTIN_SOURCES)}, "
        "or a preset: markets, policy, science, technology",
    )
    _command(
        actions, "remove", "Remove a source, and its stories that you have not saved", strict=""
    ).add_argument("source", metavar="ID_OR_URL")
    _command(actions, "feeds", "List the sources and their health", "no source is failing").add_argument(
        "-o", dest="file", metavar="FILE.opml", type=_path, help="save your feeds as OPML"
    )
    _command(actions, "refresh", "Ask every source, and score what is new", "every source answers")
    _command(actions, "list", "List the stories that matter, best first", "there is one").add_argument(
        "--all", action="store_true", help="list every stored story, the latest to arrive first"
    )


def _add_docs(command: ArgumentParser, purpose: str) -> None:
    command.add_argument(
        "--docs", metavar="PATH", type=_path, action="append", default=[], help=f"{purpose}; may be repeated"
    )


def _add_sources(research: ArgumentParser) -> None:
    _add_docs(research, "a file or folder of your own to search")
    web = research.add_mutually_exclusive_group().add_argument
    web("--no-web", dest="web", action="store_false", default=None, help="do not search the web")
    web("--web", action="store_true", default=None, help="search the web, though the report followed did not")
    research.add_argument("--depth", choices=list(DEPTHS), default="standard")
    add = research.add_argument_group("sources").add_argument
    for flag, value, purpose in (
        ("--site", "SITE", "search only this site and its subdomains"),
        ("--block-site", "SITE", "leave out this site and its subdomains"),
        ("--url", "ADDRESS", "read this page too"),
    ):
        add(flag, metavar=value, action="append", default=[], help=f"{purpose}; may be repeated")
    add("--since", metavar="YYYY-MM-DD", type=_day, help="leave out web pages dated before this day")
    add("--until", metavar="YYYY-MM-DD", type=_day, help="leave out web pages dated after this day")
    add("--saved-pages", action="store_true", help="also search the pages saved in the library")
    add("--follow", metavar="ID", default="", help="start from this report's sources, folders and limits")
    add("--no-inherit", action="store_true", help="with --follow, keep none of its folders and limits")


def _add_bounds(research: ArgumentParser) -> None:
    add = research.add_argument_group("bounds").add_argument
    add("--max-cost", metavar="DOLLARS", type=_dollars, help="spend no more than this")
    add("--max-minutes", metavar="MINUTES", type=_amount, help="take no longer than this")
    add(
        "--share-own-words",
        action="store_true",
        help="let contact details and your files' words into web queries",
    )


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        raise ArgumentTypeError(
            f"“{text}” is not a date. Type year, month and day, like 2026-03-31."
        ) from None


def _dollars(text: str) -> float:
    return _amount(text.strip().removeprefix("$"))


def _amount(text: str) -> float:
    try:
        amount = float(text)
    except ValueError:
        amount = math.nan
    if not 0 < amount < math.inf:
        raise ArgumentTypeError(f"“{text}” is not a number above 0. Type one like 2 or 0.5.")
    return amount


def _path(text: str) -> Path:
    return Path(text).expanduser()
