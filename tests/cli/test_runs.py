"""Saved runs: what they record, and what becomes of them when things go wrong."""

import os
import pty
import resource
import signal
import subprocess

import pytest


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def stop_while_sampling(cli, arguments, stop):
    """Runs on a terminal until the progress bar is past warm-up, and returns the exit status."""
    terminal, its_end = pty.openpty()
    command = [cli.program, *arguments]
    with subprocess.Popen(
        command, cwd=cli.folder, stdout=subprocess.DEVNULL, stderr=its_end
    ) as run:
        os.close(its_end)
        try:
            screen = b""
            while b"sampling [" not in screen:
                screen += os.read(terminal, 1000)
            run.send_signal(stop)
            return run.wait(timeout=60)
        finally:
            run.kill()
            os.close(terminal)


def test_summary_repeats_what_sample_said(cli):
    result = cli.json("sample", *cli.eight_schools, "--seed", 7, "--output", "run")
    assert cli.json("summary", "run") == result
    chain = (cli.folder / "run/chain-1.csv").read_text()
    for comment in ["# seed = 7", "# pushforward_version = ", "# pushforward_data_hash = "]:
        assert comment in chain
    assert (cli.folder / "run/run.pf").read_text() == cli.eight_schools[0].read_text()


@pytest.mark.parametrize("output", ["run", "draws.csv"])
def test_results_are_not_overwritten_unasked(cli, output):
    cli("sample", *cli.eight_schools, "--output", output)
    assert "already" in cli("sample", *cli.eight_schools, "--output", output, status=2).stderr
    cli("sample", *cli.eight_schools, "--output", output, "--overwrite")


def test_a_full_disk_leaves_the_earlier_run_whole(cli):
    cli("sample", *cli.eight_schools, "--output", "run")
    before = contents(cli.folder / "run")

    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    for arguments in [("sample", *cli.eight_schools), ("predict", "run")]:
        command = [cli.program, *arguments, "--output", "run", "--overwrite"]
        done = subprocess.run(
            command, cwd=cli.folder, capture_output=True, preexec_fn=limit_file_size
        )
        assert done.returncode == 1
        assert b"cannot write" in done.stderr
        assert contents(cli.folder / "run") == before


def test_a_stopped_run_keeps_its_draws_and_resumes(cli):
    rows = "".join(f"{i % 997 / 500 - 1},{i % 13}\n" for i in range(5000))
    model = cli.write("m.pf", "data x, y\nb ~ normal(0, 1)\ny ~ student_t(4, b * x, 9)\n")
    long_run = ["sample", model, cli.write("d.csv", "x,y\n" + rows), "--draws", "20000"]
    long_run += ["--warmup", "50", "--output", "run"]

    assert stop_while_sampling(cli, long_run, signal.SIGINT) == 3
    first = cli.json("summary", "run", status=3)
    assert "stopped" in first["advice"][0]
    assert "--resume" in cli(*long_run, status=2).stderr

    assert stop_while_sampling(cli, [*long_run, "--resume"], signal.SIGTERM) == 3
    assert cli.json("summary", "run", status=3)["draws"] > first["draws"] > 0
