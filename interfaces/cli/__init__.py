"""The command line. Commands import what they need when called, so that help and input errors are quick."""

import atexit
import gc
import os
import signal
import sys
import traceback
from contextlib import suppress
from importlib.metadata import version
from typing import Literal

from cyclopts import App, CycloptsError, Parameter

from ...contracts.errors import BenchgateError, ClientError
from ...contracts.redaction import redacted
from .commands import (
    agent,
    answer_check,
    compare,
    connection,
    data,
    history,
    info,
    platform,
    regress,
    results,
    run,
    serve,
    share,
    workload,
)
from .streams import for_styles, guarded_output
from .terminal import emit, print_error

app = App(
    name="benchgate",
    help="Run database benchmarks so that an invalid number cannot come out.",
    help_epilogue="Every command takes --json for one JSON document, and --debug for tracebacks.",
    default_parameter=Parameter(negative=()),  # no --no-strict beside --strict
    help_format="plaintext",
    version=lambda: version("benchgate"),
    result_action="return_int_as_exit_code_else_zero",
    suppress_keyboard_interrupt=False,
)


def completion(shell: Literal["bash", "zsh", "fish"], /) -> None:
    """Print a script that completes benchgate's commands and options. In bash: eval "$(benchgate completion bash)"."""
    print(app.generate_completion(shell=shell))


COMMANDS = (
    run.run,
    run.plan,
    run.resume,
    answer_check.check,
    info.listing,
    info.system,
    results.show,
    results.verify,
    results.report,
    compare.compare,
    regress.try_,
    regress.regress,
    regress.bisect,
    history.history,
    history.dashboard,
    share.export,
    share.import_,
    info.query,
    workload.workload,
    agent.agent,
    data.data,
    data.kit,
    platform.platform,
    connection.connection,
    results.signer,
    serve.serve,
    serve.deploy,
    serve.server,
    serve.mcp,
    serve.skill,
    completion,
)
for position, command in enumerate(COMMANDS):
    if isinstance(command, App):
        command.sort_key = position
        app.command(command)
    else:
        app.command(command, sort_key=position)


def prepare_imports() -> None:
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # looking for them reads every installed package
    gc.set_threshold(2000, 10, 100)  # full collections slow down the import of Prefect, and the exit


def main() -> int:
    prepare_imports()
    atexit.register(gc.freeze)
    as_json, debug = "--json" in sys.argv, "--debug" in sys.argv
    words = [word for word in sys.argv[1:] if word not in ("--json", "--debug")]
    for name in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(name) == signal.SIG_DFL:
            signal.signal(name, signal.default_int_handler)
    with guarded_output(utf8=as_json):
        try:
            return _run([*words, "--json"] if as_json else words)
        except (Exception, KeyboardInterrupt) as problem:
            if debug:
                traceback.print_exc()
            error = _structured(problem)
            with suppress(OSError):  # the exit code says it, if nothing else can
                emit({"error": error.as_dict()}, as_json, lambda answer: print_error(answer["error"]))
            return error.exit_code


def _run(words: list[str]) -> int:
    help_console = None
    if {*app.help_flags} & {*words} or not app.parse_commands(words)[1][-1].default_command:
        from rich.console import Console

        help_console = Console(file=for_styles(sys.stdout))
    try:
        return app(words, console=help_console, exit_on_error=False, print_error=False)
    finally:
        sys.stdout.flush()


def _structured(problem: BaseException) -> BenchgateError:
    if isinstance(problem, BenchgateError):
        return problem
    if isinstance(problem, CycloptsError):
        usage = " ".join(["benchgate", *(problem.command_chain or ()), "--help"])
        cause = "A command or an option is misspelt, missing or not one of benchgate's."
        return ClientError(
            "VALIDATION_INVALID_ARGUMENT", redacted(str(problem), " ".join(sys.argv))[:500], cause, f"See `{usage}`."
        )
    from ...runtime.failures import structured
    from ...runtime.jobs.journal import log_path

    return structured(problem, log_path("benchgate"))
