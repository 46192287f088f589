"""The command line: parse, call, show. Commands import what they need when they run, so --help is instant."""

import gc
import os
import sys
from collections.abc import Sequence
from io import TextIOWrapper

import click

from fewfit.cli import app, check, demo, design, export, fit, forecast, inspect, optimize, predict
from fewfit.cli.command import INTERRUPTED, Group
from fewfit.messages import Message
from fewfit.version import __version__


@click.group(
    "fewfit",
    cls=Group,
    invoke_without_command=True,
    text=Message("Fit, compare and trust small neural networks on small engineering tables."),
)
@click.version_option(__version__, prog_name="fewfit")
@click.pass_context
def cli(context: click.Context) -> None:
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


for module in (demo, design, inspect, fit, predict, forecast, check, optimize, export, app):
    cli.add_command(module.command)


def main(arguments: Sequence[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            # A pipe on Windows has the system's code page, which may lack a character of a column's name.
            stream.reconfigure(errors="backslashreplace")
    # fewfit has its own threads. Apple's BLAS can be limited only before it loads.
    for name in ("VECLIB_MAXIMUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    arguments = sys.argv[1:] if arguments is None else arguments
    # Importing makes many objects that are kept, and compiling and drawing a million more. But a command that
    # streams a long table would then hold on to its garbage.
    gc.set_threshold(2_000_000 if list(arguments[:1]) in (["fit"], ["forecast"], ["demo"]) else 200_000)
    status = cli.run(arguments)
    if status == INTERRUPTED:
        # A normal exit would wait for threads that are compiling or deep in a kernel. They write no results.
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)
    gc.freeze()  # or the exit would go through them all
    sys.exit(status)
