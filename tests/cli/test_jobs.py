"""What a cluster requires of a job: it keeps to its cores, and leaves no partial results."""

import os
import subprocess
import sys
import time

import psutil
import pytest
import torch
from helpers import DATA, read_tsv

COMMAND = [sys.executable, "-m", "aimarkerfinder"]
RUN = [*COMMAND, "run", DATA / "small.tsv"]
requires_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def test_a_job_keeps_to_one_core_and_leaves_no_output_if_it_is_killed(tmp_path):
    environment = os.environ | dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "4")
    arguments = ["--out", tmp_path, "--threads", "1", "--repeats", "100"]
    with subprocess.Popen([*RUN, *arguments], stdout=subprocess.PIPE, env=environment) as job:
        try:
            assert b"Validating\n" in iter(job.stdout.readline, b"")
            process = psutil.Process(job.pid)
            end_cpu_time = process.cpu_times().user + 1.5
            while process.cpu_times().user < end_cpu_time:
                assert job.poll() is None
                assert not process.children()
                time.sleep(0.1)
            assert sum(thread.user_time for thread in process.threads() if thread.id != job.pid) < 0.1
        finally:
            job.kill()
    assert not list(tmp_path.iterdir())


@requires_gpu
@pytest.mark.parametrize("device", ["auto", "cuda"])
def test_beside_a_gpu_two_cores_give_the_results_of_one(tmp_path, device):
    for threads in "12":
        arguments = ["--out", tmp_path / threads, "--threads", threads, "--device", device, "--repeats", "1"]
        subprocess.run([*RUN, *arguments, "--no-report"], check=True)
    assert (tmp_path / "1/held_out.tsv").read_bytes() == (tmp_path / "2/held_out.tsv").read_bytes()


@requires_gpu
@pytest.mark.parametrize("network", ["ensemble", "full"])
def test_a_model_from_a_gpu_predicts_without_one(cli, network):
    cli(
        "run",
        DATA / "small.tsv",
        "--out",
        ".",
        "--device",
        "cuda",
        "--network",
        network,
        "--no-validate",
        "--no-report",
    )
    arguments = ["predict", "model.json", DATA / "small_new_samples.tsv", "--out"]
    cli(*arguments, "with_gpu")
    subprocess.run([*COMMAND, *arguments, "without_gpu"], check=True, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
    assert read_tsv("with_gpu").equals(read_tsv("without_gpu"))
