"""fewfit app"""

from pathlib import Path

import click

from fewfit.cli.command import option, subcommand
from fewfit.cli.options import PATH
from fewfit.cli.terminal import say
from fewfit.messages import Message, _


@subcommand("app", Message("Do the whole job in a browser, with no code."))
@option(
    "--port N",
    Message("The port on this computer. Default: 8765, or a free one if that is busy."),
    type=click.IntRange(0, 65535),
)
@option("--no-browser", Message("Print the address without opening it."))
@option(
    "--folder DIR",
    Message("The folder that keeps your tables, choices and results."),
    type=PATH,
    default="~/fewfit-work",
)
def command(port: int | None, no_browser: bool, folder: Path) -> None:
    from fewfit.app.server import listen, serve

    def announce(address: str) -> None:
        say(_("fewfit is running at {address} (Ctrl-C stops it).", address=address))

    with listen(port) as listener:
        serve(listener, folder, announce, browser=not no_browser)
