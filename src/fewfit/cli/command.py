"""What all commands share: the language, help in that language, and how errors end."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import click

from fewfit.cli.terminal import note
from fewfit.messages import LANGUAGES, InputError, Message, _, language, locale_language

BAD_INPUT = 2
INTERRUPTED = 130

Decorator = Callable[[Any], Any]


class _Option(click.Option):
    def __init__(self, *names: Any, text: Message, **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.text = text

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        self.help = str(self.text)
        return super().get_help_record(ctx)


def option(name: str, text: Message, *aliases: str, **settings: Any) -> Decorator:
    """`click.option`, with help that is translated when shown."""
    return click.option(name, *aliases, cls=_Option, text=text, **settings)


def together(*decorators: Decorator) -> Decorator:
    """A group of options, in the order given."""

    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


class _Command(click.Command):
    def __init__(self, name: str, text: Message, **settings: Any) -> None:
        super().__init__(name, **settings)
        self.text = text
        # `Group.run` has already acted on it, so that errors in the other options follow it too.
        option(
            "--lang",
            Message("Language of the output. The default follows the system."),
            type=click.Choice(LANGUAGES),
            expose_value=False,
        )(self)

    def get_short_help_str(self, limit: int = 45) -> str:
        return str(self.text)

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.help = str(self.text)
        super().format_help_text(ctx, formatter)


def subcommand(name: str, text: Message) -> Decorator:
    """`click.command`, with --lang, and help that is translated when shown."""
    return click.command(name, cls=_Command, text=text)


class Group(_Command, click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def run(self, arguments: Sequence[str]) -> int:
        """Run a command line, and return its exit status."""
        with language(_language(arguments)):
            try:
                words = list(arguments) or ["--help"]
                self.main(words, "fewfit", standalone_mode=False, help_option_names=["-h", "--help"])
            except InputError as error:
                return _refuse(str(error))
            except click.UsageError as error:
                path = error.ctx.command_path if error.ctx else "fewfit"
                return _refuse(_("{problem} See `{command} --help`.", problem=_explain(error), command=path))
            except (click.Abort, KeyboardInterrupt):
                note(_("Interrupted."))
                return INTERRUPTED
        return 0


def _language(arguments: Sequence[str]) -> str:
    asked = [second for first, second in pairwise(arguments) if first == "--lang"]
    asked += [word.removeprefix("--lang=") for word in arguments if word.startswith("--lang=")]
    return next((code for code in reversed(asked) if code in LANGUAGES), locale_language())


def _explain(error: click.UsageError) -> str:
    """click speaks only English, so its errors are worded here."""
    if isinstance(error, click.MissingParameter) and error.param:
        name = (
            error.param.opts[0] if isinstance(error.param, click.Option) else error.param.human_readable_name
        )
        return _("{name} is missing.", name=name)
    if isinstance(error, click.BadParameter) and error.param:
        return _bad_value(error.param.opts[0], error.param.type)
    if isinstance(error, click.NoSuchOption):
        unknown = _("There is no option {name}.", name=error.option_name)
        if error.possibilities:
            return unknown + " " + _("Did you mean {names}?", names=list(error.possibilities))
        return unknown
    if isinstance(error, click.BadOptionUsage):
        if "not take" in error.message:
            return _("{name} takes no value.", name=error.option_name)
        return _("{name} needs a value.", name=error.option_name)
    if extra := re.fullmatch(r"Got unexpected extra arguments? \((.*)\)", error.message, re.DOTALL):
        return _(
            "“{words}” was not expected. Quote names that hold spaces, and repeat an option for each value.",
            words=extra[1],
        )
    if error.ctx and isinstance(error.ctx.command, click.Group):
        word = re.search("'.*?'", error.message)
        asked = _("There is no command {name}.", name=word[0]) + " " if word else ""
        return asked + _("The command must be one of: {names}.", names=list(error.ctx.command.commands))
    return error.format_message()


def _bad_value(name: str, kind: click.ParamType) -> str:
    if isinstance(kind, click.Choice):
        return _("{name} must be one of: {choices}.", name=name, choices=list(kind.choices))
    if isinstance(kind, click.IntRange):
        return _("{name} takes a whole number from {low} to {high}.", name=name, low=kind.min, high=kind.max)
    if kind is click.INT:
        return _("{name} takes a whole number.", name=name)
    if kind is click.FLOAT:
        return _("{name} takes a number, such as 0.5.", name=name)
    return _("The file given as {name} cannot be opened.", name=name)


def _refuse(text: str) -> int:
    note(_("Error: {text}", text=text))
    return BAD_INPUT
