"""Write reference.md from the commands' --help: python docs/make_reference.py"""

from collections.abc import Iterator
from pathlib import Path

import click

from fewfit._utils.commands import as_flag
from fewfit.cli import cli
from fewfit.messages import language

PAGE = Path(__file__).with_name("reference.md")
OPENING = """\
# Commands and options

`python docs/make_reference.py` makes this page from `--help`. An option that several commands share is
explained once.

Results go to standard output, and notes and progress to standard error. The exit status is 0 on success,
2 for bad input and 130 after Ctrl-C.
"""

Option = tuple[str, str]  # its usage and its help


def options_of(command: click.Command) -> list[Option]:
    context = click.Context(command)
    options = (each for each in command.params if isinstance(each, click.Option))
    return [record for each in options if (record := each.get_help_record(context))]


def bullets(options: list[Option]) -> str:
    return "".join(f"- `{usage}`: {as_markdown(text)}\n" for usage, text in options)


def as_markdown(text: str) -> str:
    """Escapes the stars of a product, which would start italics."""
    return " ".join(text.split()).replace("*", r"\*")


def paragraphs() -> Iterator[str]:
    general = options_of(cli)
    common = [option for option in general if option in options_of(cli.commands["fit"])]
    yield OPENING
    yield bullets(general)
    explained_in: dict[Option, str] = {}
    # fit comes first, because most of the shared options are its own.
    for name in sorted(cli.commands, key=lambda name: name != "fit"):
        command = cli.commands[name]
        options = [option for option in options_of(command) if option not in common]
        usage = " ".join(["fewfit", name, *command.collect_usage_pieces(click.Context(command))[1:]])
        yield f"## {name}\n\n`{usage}`: {command.get_short_help_str()}\n"
        if own := [option for option in options if option not in explained_in]:
            yield bullets(own)
        for other in dict.fromkeys(explained_in[option] for option in options if option not in own):
            flags = [f"`{option[0].split()[0]}`" for option in options if explained_in.get(option) == other]
            yield f"As in [{other}](#{other}): {', '.join(flags)}.\n"
        explained_in |= dict.fromkeys(own, name)


def reference() -> str:
    with language("en", as_flag):
        return "\n".join(paragraphs())


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8", newline="\n")
