"""The command `autograder bundle`: its options, and what it prints."""

from pathlib import Path
from typing import Any

import click


@click.command()
@click.argument("name")
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The zip to write.")
@click.option("--memory-mb", type=int, default=768, show_default=True, help="The container's memory on Gradescope.")
@click.option("--minutes", type=int, default=10, show_default=True, help="The autograder's time-out on Gradescope.")
@click.option("--allow-unsealed", is_flag=True, help="Run checks that cannot be sealed beside the student's code.")
def command(name: str, **options: Any) -> None:
    """Write an assignment as a Gradescope autograder.

    The zip holds the hidden tests and the solution, so keep it from students.
    """
    from autograder.gradescope.bundle import bundle
    from autograder.results import format_points

    made = bundle(name, **options)
    memory = made.memory
    click.echo(f"Wrote {made.path}. It holds the hidden tests and the solution, so keep it from students.")
    click.echo(f"It installs {', '.join(made.packages)}.\n\nSet these on Gradescope:")
    click.echo(f"  Autograder points  {format_points(made.points)}")
    if made.by_hand:
        questions = ", ".join(f"{question} ({format_points(points)})" for question, points in made.by_hand.items())
        click.echo(f"  Manual grading     {questions}")
    click.echo(f"  Time-out           {made.minutes} minutes")
    grader = f"the grader takes about {memory.grader_mb} MB" if memory.grader_mb else "estimated, as this is not Linux"
    click.echo(f"  Memory             {memory.container_mb} MB ({grader}; a student may use {memory.student_mb:g} MB)")
    if memory.container_mb > options["memory_mb"]:
        click.echo(f"\nIt needs more than {options['memory_mb']} MB. Nobody is graded until you raise the memory.")
    click.echo("\nBefore you publish, sort the grades by score. One below zero is held, and needs you.")
    for note in made.notes:
        click.echo(f"note: {note}", err=True)
