"""What all commands share: the language, help in that language, and how errors end."""

import io
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any

import click

from fewfit._utils.commands import as_flag, keyword
from fewfit.cli.screen import Screen
from fewfit.cli.terminal import show_note, tell
from fewfit.messages import LANGUAGES, InputError, Message, _, language, locale_language
from fewfit.runtime import watching

# Exit statuses, as shells have them: 2 for wrong use, and 128 + SIGINT for Ctrl-C.
BAD_INPUT = 2
INTERRUPTED = 130

Decorator = Callable[[Any], Any]


class _Option(click.Option):
    def __init__(self, *names: Any, text: Message, example: str = "", **settings: Any) -> None:
        super().__init__(*names, **settings)
        more = [Message("Repeatable.")] * self.multiple
        more += [Message("For example: {example}", example=example)] * bool(example)
        self.text = reduce(
            lambda said, each: Message("{first} {second}", first=said, second=each), more, text
        )

    def add_to_parser(self, parser: Any, ctx: click.Context) -> None:
        """Collect every value, since click would keep the last of a repeated option's."""
        if self.is_flag or self.multiple:
            super().add_to_parser(parser, ctx)
        else:
            parser.add_option(obj=self, opts=self.opts, dest=self.name, action="append", nargs=1)

    def handle_parse_result(self, ctx: click.Context, opts: Mapping[str, Any], args: list[str]) -> Any:
        if not self.multiple and isinstance(values := opts.get(str(self.name)), list):
            if len(set(values)) > 1:
                ctx.fail(
                    _("{name} takes one value, but was given: {values}.", name=self.opts[0], values=values)
                )
            opts = {**opts, str(self.name): values[0]}
        return super().handle_parse_result(ctx, opts, args)

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        self.help = str(self.text)
        return super().get_help_record(ctx)


def option(usage: str, text: Message, **settings: Any) -> Decorator:
    """Make an option from its usage: --flag, --name VALUE or, if it may be repeated, --name VALUE..."""
    name, _space, value = usage.removesuffix("...").partition(" ")
    if not value and "type" not in settings:
        settings["is_flag"] = True
    if value.startswith("["):  # it may be left out
        settings |= {"is_flag": False, "flag_value": ""}
    settings |= {"metavar": value or None, "multiple": usage.endswith("..."), "show_default": True}
    return click.option(name, keyword(name), cls=_Option, text=text, **settings)


def together(*decorators: Decorator) -> Decorator:
    """Join options into a group, in the order given."""

    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


class _Command(click.Command):
    allow_extra_args = True  # refused in `parse_args`, in the user's language

    def __init__(self, name: str, text: Message, **settings: Any) -> None:
        super().__init__(name, **settings)
        self.text = text
        # `Group.run` has already acted on it, so that errors in the other options follow it too.
        about = Message("Language of the output. The default follows the system.")
        option("--lang", about, type=click.Choice(LANGUAGES), expose_value=False)(self)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            extra = super().parse_args(ctx, args)
        except click.BadOptionUsage as error:
            options = (each for each in self.get_params(ctx) if isinstance(each, click.Option))
            if any(each.is_flag and error.option_name in each.opts for each in options):
                ctx.fail(_("{name} takes no value.", name=error.option_name))
            ctx.fail(_("{name} needs a value.", name=error.option_name))
        if extra and not isinstance(self, click.Group):
            ctx.fail(
                _(
                    "“{words}” was not expected. Put quotes around a name that contains spaces. To give "
                    "several values, repeat the option for each.",
                    words=" ".join(extra),
                )
            )
        return extra

    def get_short_help_str(self, limit: int = 45) -> str:
        return str(self.text)

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.help = str(self.text)
        super().format_help_text(ctx, formatter)


def subcommand(name: str, text: Message) -> Decorator:
    """Make a `click.command` with --lang, and help that is translated when shown."""
    return click.command(name, cls=_Command, text=text)


class Group(_Command, click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in self.commands:
            ctx.fail(
                _(
                    "There is no command {name}. Choose from: {names}.",
                    name=cmd_name,
                    names=list(self.commands),
                )
            )
        return self.commands[cmd_name]

    def run(self, arguments: Sequence[str]) -> int:
        """Run a command line, and return its exit status."""
        with language(_language(arguments), as_flag), watching(show_note) as watcher:
            try:
                with (screen := Screen()).following(watcher):
                    settings: dict[str, Any] = {"help_option_names": ["-h", "--help"], "obj": screen}
                    status = self.main(list(arguments), "fewfit", standalone_mode=False, **settings)
            except InputError as error:
                return _refuse(str(error))
            except click.UsageError as error:
                path = error.ctx.command_path if error.ctx else "fewfit"
                return _refuse(_("{problem} See `{command} --help`.", problem=_explain(error), command=path))
            except OSError as error:  # files have their own messages, so this is the output
                sys.stdout = io.StringIO()  # or the exit would flush it again
                return _refuse(_("Cannot write the output: {reason}.", reason=error.strerror or str(error)))
            except (click.Abort, KeyboardInterrupt) as error:
                if isinstance(error.__cause__, EOFError):  # click takes any file's early end for Ctrl-D
                    raise error.__cause__ from None
                tell(_("Interrupted."))
                return INTERRUPTED
        return status or 0


def _language(arguments: Sequence[str]) -> str:
    asked = [second for first, second in pairwise(arguments) if first == "--lang"]
    asked += [word.removeprefix("--lang=") for word in arguments if word.startswith("--lang=")]
    return next((code for code in reversed(asked) if code in LANGUAGES), locale_language())


def _explain(error: click.UsageError) -> str:
    """click speaks only English, so its errors are worded here, by their types."""
    if isinstance(error, click.MissingParameter) and error.param:
        is_option = isinstance(error.param, click.Option)
        name = error.param.opts[0] if is_option else error.param.human_readable_name
        return _("{name} is missing.", name=name)
    if isinstance(error, click.BadParameter) and error.param:
        return _bad_value(error.param.opts[0], error.param.type)
    if isinstance(error, click.NoSuchOption):
        unknown = _("There is no option {name}.", name=error.option_name)
        if error.possibilities:
            return unknown + " " + _("Did you mean {names}?", names=list(error.possibilities))
        return unknown
    return error.message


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
    tell(_("Error: {text}", text=text))
    return BAD_INPUT
