import sys
from pkgutil import resolve_name

CLI = "benchgate.interfaces.cli:main"
# Those that end by themselves, and ask for no password on the terminal.
WARM_COMMANDS = {
    *("run", "plan", "resume", "check", "compare", "try", "regress", "bisect"),
    *("workload", "agent", "query", "show", "verify", "report"),
}


def main() -> int:
    """The `benchgate` command. `python -m benchgate` is the same, but never uses the warm process."""
    if WARM_COMMANDS.intersection(sys.argv[1:2]):
        from .deployments.server import warm

        return warm.run(CLI)
    return resolve_name(CLI)()


if __name__ == "__main__":
    raise SystemExit(resolve_name(CLI)())
