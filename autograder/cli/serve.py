"""The command `autograder serve`: its options, and what it prints."""

import signal
import stat
from pathlib import Path
from typing import Any

import click

from autograder.cli import lacking


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes a free one.")
@click.option("--url", default="", help="Where people reach the app behind a proxy, such as https://example.edu/ml.")
@click.option("--user-header", default="", metavar="NAME", help="Sign students in by this header of the proxy's.")
@click.option("--proxy", default="127.0.0.1", show_default=True, help="The one address that may send --user-header.")
@click.option("--jupyterhub", is_flag=True, help="Run as a service of JupyterHub, which signs people in.")
@click.option("--hub-group", multiple=True, metavar="ROLE=GROUP", help="The Hub's group for a role. May be repeated.")
@click.option("--lti", is_flag=True, help="Let an LMS sign people in and take the grades, by LTI 1.3. Needs --url.")
@click.option("--max-upload-mb", type=click.IntRange(1, 250), default=25, show_default=True, help="For one attempt.")
@click.option("-j", "--jobs", type=click.IntRange(min=1), help="Submissions to run at once, for each kind of check.")
@click.option("--allow-unsealed", is_flag=True, help="Run checks that cannot be sealed beside the student's code.")
@click.option("--no-sandbox", is_flag=True, help="Run students' code with all of your rights.")
@click.option("--who", default="", help="The instructor's name. Default: $AUTOGRADER_USER, or your login.")
def command(no_sandbox: bool, hub_group: tuple[str, ...], **options: Any) -> None:
    """Start the web app, where students hand in, markers mark and you follow the class."""
    from autograder.grading.machine import why_no_sandbox

    def ready(link: str) -> None:
        if options["jupyterhub"]:
            click.echo("JupyterHub signs people in at this address:", err=True)
        else:
            click.echo("Sign in as the instructor with this link, which replaces the one printed last time:", err=True)
        click.echo(link)
        if options["jupyterhub"] and all(
            each.stat().st_mode & stat.S_IXOTH for each in (Path.cwd(), *Path.cwd().parents)
        ):
            click.echo(f"Every user of this machine can read the solutions. Run `chmod 700 {Path.cwd()}`.", err=True)
        if not no_sandbox and (lack := why_no_sandbox()):
            click.echo(f"Handing in and marking work here, but no student's code will be run. {lack}", err=True)
        if options["host"] not in ("127.0.0.1", "::1", "localhost") and not link.startswith("https"):
            click.echo("Links and work cross the network unencrypted. Use a TLS proxy, and give --url.", err=True)
        click.echo("Ctrl-C stops the server.", err=True)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    groups = {role: group for role, _, group in (each.partition("=") for each in hub_group)}
    try:
        from autograder.web.server import serve

        serve(sandbox=not no_sandbox, hub_groups=groups, ready=ready, **options)
    except ModuleNotFoundError as error:  # whichever package it is, one install should be enough
        raise lacking(error, *(extra for extra in ("jupyterhub", "lti") if options[extra])) from error
