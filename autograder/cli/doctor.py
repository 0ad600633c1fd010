"""The command `autograder doctor`: its options, and what it prints."""

from __future__ import annotations

import click


@click.command()
def command() -> None:
    """Show what this machine's sandbox enforces."""
    from autograder.grading.doctor import doctor

    diagnosis = doctor()
    click.echo(f"{diagnosis.system}; {diagnosis.workers} workers by default")
    if diagnosis.promises:
        click.echo(f"Tried from inside the sandbox ({diagnosis.sandbox}), student code:")
    for promise, kept in diagnosis.promises.items():
        click.echo(f"  {'ok    ' if kept else 'FAILED'}  {promise}")
    if not diagnosis.can_grade:
        click.echo(f"{diagnosis.advice}\n`grade` will refuse without --no-sandbox. The other commands need no sandbox.")
        raise SystemExit(1)
    if diagnosis.as_other_users:
        click.echo(
            "This is the second way to confine, for kernels without Landlock or seccomp's notifications. It does not "
            "hide access times and locks on Python's own files, through which one run could signal to another."
        )
    elif not diagnosis.read_only_view:
        click.echo(
            "User namespaces are not allowed here, so a student's code sets the access time of each file that it "
            "reads. It cannot see those times itself. If students can log in to this machine, they can: mount its "
            "disks with `noatime`."
        )
    click.echo("Time, memory, disk and process limits cover each student's whole process tree. Ready to grade.")
