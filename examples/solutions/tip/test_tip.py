from autograder.testing import assert_output


def test_prints_the_tip(run_script):
    run = run_script("tip.py", 15, stdin="50.50\n")
    assert_output(run, f"Tip: {50.50 * 15 / 100:.2f}", ignore=["spacing", "case", "prompts"])
    assert run.exit_code == 0
