"""The commands and their flags."""

from argparse import ArgumentParser
from pathlib import Path

from citewell.research.request import DEPTHS


def parser() -> ArgumentParser:
    root = ArgumentParser(
        prog="citewell",
        description="Research a question, and check every claim against a saved copy of the page it cites.",
        epilog="Exit codes: 0 done, 1 failed, 2 wrong call, 3 not approved (with --strict).",
        allow_abbrev=False,  # an abbreviation would break when a flag is added
    )
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, strict: str = "the report is approved") -> ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        added.add_argument("--json", action="store_true", help="print JSON")
        added.add_argument("--strict", action="store_true", help=f"exit with 3 unless {strict}")
        return added

    research = command("research", "Research a question, and print the reviewed report")
    research.add_argument("question", metavar="QUESTION")
    _add_docs(research, "a file or folder of your own to search")
    research.add_argument("--no-web", action="store_true", help="search only --docs")
    research.add_argument("--depth", choices=list(DEPTHS), default="standard")

    audit = command("audit", "Review a Markdown report that has numbered citations")
    audit.add_argument("file", metavar="FILE", type=_path)
    _add_docs(audit, "a file or folder holding documents that the report cites by file name")
    audit.add_argument("--no-fetch", action="store_true", help="check only the citations; read no source")

    command("show", "Print a stored report").add_argument("id", metavar="ID")
    command("list", "List the stored reports", "every report is approved")
    read = command("read", "Print the text that a reviewer would get", "it was read whole")
    read.add_argument("target", metavar="FILE_OR_URL")
    check = command("check", "Check JSON Lines of {id, claim, document}", "every claim is supported")
    check.add_argument("file", metavar="PAIRS.jsonl", type=_path)
    command("demo", "Research and audit the sample; no account needed", "both reports are approved")
    command("doctor", "Check the setup, and say which reviewer is live", "every check passes")
    return root


def _add_docs(command: ArgumentParser, purpose: str) -> None:
    command.add_argument(
        "--docs", metavar="PATH", type=_path, action="append", default=[], help=f"{purpose}; may be repeated"
    )


def _path(text: str) -> Path:
    return Path(text).expanduser()
