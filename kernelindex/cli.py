import atexit
import gc
import io
import os
import signal
import sys
from importlib import import_module
from textwrap import fill

from django.core.exceptions import ImproperlyConfigured
from django.core.management import ManagementUtility, get_commands, load_command_class

from kernelindex.client.columns import in_columns
from kernelindex.client.pipes import quiet_when_output_closes
from runs import __version__

_OUR_APPS = ("kernelindex", "runs", "attestations")
# These need none of a site's settings, and so leave no data folder behind.
_CLIENT_COMMANDS = {
    "search",
    "model",
    "scoreboard",
    "show",
    "publish",
    "report",
    "compare",
    "cite",
    "submit",
    "place",
    "measure",
    "fetch",
    "reproduce",
    "validate",
    "mcp",
}


class _Utility(ManagementUtility):
    def main_help_text(self, commands_only: bool = False) -> str:
        if commands_only:
            return super().main_help_text(commands_only)
        commands = sorted(get_commands().items(), key=lambda item: (item[0] != "serve", item[0]))
        ours = {name: app for name, app in commands if app in _OUR_APPS}
        summaries = [
            (name, load_command_class(app, name).help.strip().partition("\n")[0])
            for name, app in ours.items()
        ]
        lines = [f"Usage: {self.prog_name} COMMAND [options]", "", "KernelIndex commands:"]
        lines += [f"  {line}" for line in in_columns(summaries)]
        others = ", ".join(name for name, _ in commands if name not in ours)
        lines += [
            "",
            "Django's commands:",
            fill(others, initial_indent="  ", subsequent_indent="  "),
        ]
        return "\n".join([*lines, "", f"`{self.prog_name} COMMAND --help` lists its options."])


def collect_garbage_rarely() -> None:
    """Reading manifests makes many containers and few cycles, so the default mostly wastes time."""
    gc.set_threshold(20_000, 10)


def main() -> None:
    collect_garbage_rarely()
    # Python would search all that it has loaded for garbage, just before the system frees it.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that lacks a character must not fail a command whose work is done.
        sys.stdout.reconfigure(errors="backslashreplace")
    if sys.argv[1:] == ["--version"]:
        print(f"KernelIndex {__version__}")
        return
    if sys.argv[1:2] == ["ingest"]:
        # What it makes lives until it ends, which is too soon for much garbage to pile up.
        gc.set_threshold(200_000, 50)
    if _CLIENT_COMMANDS.intersection(sys.argv[1:2]):
        os.environ["DJANGO_SETTINGS_MODULE"] = "kernelindex.client.settings"
    try:
        # Django would hide a bad setting behind "Unknown command".
        import_module(os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kernelindex.settings"))
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    try:
        with quiet_when_output_closes():
            _Utility(sys.argv).execute()
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)
