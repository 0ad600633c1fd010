from __future__ import annotations

import click


@click.command()
def command() -> None:
    """Show what this machine's sandbox enforces."""
    from autograder.grading.doctor import doctor

    diagnosis = doctor()
    click.echo(f"{diagnosis.system}; {diagnosis.workers} workers by default")
    if diagnosis.promises:
        click.echo(f"Tried from inside the sandbox (Landlock ABI {diagnosis.landlock_abi} and seccomp), student code:")
    for promise, kept in diagnosis.promises.items():
        click.echo(f"  {'ok    ' if kept else 'FAILED'}  {promise}")
    if not diagnosis.can_grade:
        click.echo(f"{diagnosis.advice}\n`grade` will refuse without --no-sandbox. The other commands need no sandbox.")
        raise SystemExit(1)
    click.echo("Time, memory, disk and process limits cover each student's whole process tree. Ready to grade.")
