"""The command line: parse, call the library, show. Commands import the library when they run, not before."""

from __future__ import annotations

import gc
import os
import pkgutil
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from autograder.errors import AutograderError, WrongCall

# By package, the extra that brings it. Every other package of ours comes with `instructor`.
_EXTRAS = {
    **dict.fromkeys(("jupyterhub", "tornado"), "jupyterhub"),
    **dict.fromkeys(("pylti1p3", "jwt", "cryptography"), "lti"),
    **dict.fromkeys(("nbgrader", "nbclient", "nbconvert"), "instructor,nbgrader"),
    **dict.fromkeys(("distributed", "dask"), "instructor,cluster"),
}

# The headings of `--help`, in the order of a term. A command that is not named here comes under "Other commands".
_SECTIONS = {
    "Write assignments": "init new validate release bundle compare",
    "Set up the class": "doctor roster deadline slip-days teams import",
    "Grade and mark": "grade review marks serve report group",
    "Explain or change a grade": "history override extend excuse undo",
    "Return grades": "feedback export canvas",
    "For students": "fetch check submit",
}

# These read an assignment's path themselves, since they must be able to leave the course as it is.
_TAKE_PATHS = ("grade", "compare", "bundle")


def lacking(error: ModuleNotFoundError, *extras: str) -> click.ClickException:
    """Says what to install: `extras`, or else the smallest extra that has the missing package."""
    package = (error.name or "").partition(".")[0]
    install = f'pip install ".[{",".join(extras) or _EXTRAS.get(package, "instructor")}]"'
    return click.ClickException(
        f"This command needs the package {package}. Run `{install}` in the autograder checkout."
    )


def _enter(_context: click.Context, _option: click.Parameter, folder: Path | None) -> None:
    if folder:
        os.chdir(folder)


# Eager, so that the other arguments' paths are looked for in that folder wherever -C stands.
_FOLDER = click.Option(
    ["-C", "run_in"],
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    callback=_enter,
    is_eager=True,
    expose_value=False,
    help="Run in this folder.",
)


def _registered(_context: click.Context, _argument: click.Parameter, name: str | None) -> str | None:
    """An assignment may be given by the path of its master notebook or zip."""
    if not name or not Path(name).is_file():
        return name
    from autograder.course import register

    return register(Path(), name)


def _modules() -> dict[str, str]:
    """Each command's module, such as `import_` for `import` and `slip_days` for `slip-days`."""
    names = (module.name for module in pkgutil.iter_modules(__path__) if module.name[0] != "_")
    return {name.rstrip("_").replace("_", "-"): name for name in names}


class _Commands(click.Group):
    """Each public module of this package is the command of that name, and calls it `command`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_modules())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _modules():
            return None
        command: click.Command = import_module(f"{__name__}.{_modules()[cmd_name]}").command
        if _FOLDER not in command.params:
            command.params.append(_FOLDER)
            for argument in command.params if cmd_name not in _TAKE_PATHS else ():
                if isinstance(argument, click.Argument) and argument.name == "name":
                    argument.callback = argument.callback or _registered
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """By job, and each with its whole first sentence, where click would cut that short."""
        sections = {title: names.split() for title, names in _SECTIONS.items()}
        sections["Other commands"] = sorted(set(_modules()).difference(*sections.values()))
        for title, names in sections.items():
            commands = {name: command for name in names if (command := self.get_command(ctx, name))}
            with formatter.section(title):
                formatter.write_dl([(f"{name:9}", each.get_short_help_str(200)) for name, each in commands.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except WrongCall as error:
            raise click.UsageError(str(error)) from error
        except AutograderError as error:
            raise click.ClickException(str(error)) from error
        except ModuleNotFoundError as error:
            raise lacking(error) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}." if error.filename else str(error)
            raise click.ClickException(cause) from error


@click.group(cls=_Commands, params=[_FOLDER], context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sealed-autograder")
def main() -> None:
    """Sealed, fair and fast grading of Python notebooks."""
    gc.set_threshold(20_000)  # loading the libraries makes many objects, and no garbage
