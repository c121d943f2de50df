"""The command line."""

import io
import os
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import closing

from citewell.app import App
from citewell.cli.arguments import parser
from citewell.cli.commands import COMMANDS, Call
from citewell.cli.radar_commands import RADAR_COMMANDS
from citewell.cli.terminal import Exit, say
from citewell.errors import CitewellError, Stopped


def main() -> None:
    code = run(sys.argv[1:])
    sys.stderr.flush()
    # After a stop, a thread may still be inside ONNX Runtime, which aborts if Python shuts down around it.
    os._exit(code)


def run(arguments: Sequence[str]) -> int:
    options = parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a pipe on Windows would otherwise get a legacy code page
    cancel = threading.Event()
    handlers = {
        number: signal.signal(number, lambda *_: cancel.set()) for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        with closing(App()) as app:
            return (COMMANDS | RADAR_COMMANDS)[options.command](Call(app, options, cancel))
    except CitewellError as error:
        say(f"citewell: {error}")
    except Stopped:
        say("citewell: Stopped.")
    except BrokenPipeError:
        pass  # as with `| head`
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    return Exit.FAILED
