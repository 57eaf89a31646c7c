"""Run time and peak memory of new processes, against one that only loads the text encoder."""

import re
import subprocess
import sys
from functools import partial

from rich.table import Table

from vg3d_ros.benchmarks.timing import BenchmarkSetup, measure_medians_ms
from vg3d_ros.cloud.files import SAMPLE_MAP
from vg3d_ros.models.checkpoint import BUNDLED_WEIGHTS, read_model_config
from vg3d_ros.models.text import download_text_encoder

LOAD_TEXT_ENCODER = "import sys, transformers; transformers.AutoModel.from_pretrained(sys.argv[1])"
RUN_CLI = "import vg3d_ros.__main__"
# A child's ru_maxrss starts from its parent's, whereas VmHWM is reset by exec.
PRINT_STATUS_AT_EXIT = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))"


def run_benchmark(setup: BenchmarkSetup) -> Table:
    encoder_directory = download_text_encoder(read_model_config(BUNDLED_WEIGHTS).text)
    programs = {
        "loading the text encoder alone": [LOAD_TEXT_ENCODER, str(encoder_directory)],
        "vg3d --help": [RUN_CLI, "--help"],
        "vg3d ground, on the sample map": [RUN_CLI, "ground", str(SAMPLE_MAP), "the sofa", f"--device={setup.device}"],
    }
    peak_memory_mb = dict.fromkeys(programs, 0.0)

    def run_program(name: str) -> None:
        peak_memory_mb[name] = max(peak_memory_mb[name], measure_peak_memory_mb(*programs[name]))

    times_ms = measure_medians_ms({name: partial(run_program, name) for name in programs}, 3)
    table = Table("process", "seconds", "peak memory, MB", title="Start to finish")
    for name in programs:
        table.add_row(name, f"{times_ms[name] / 1e3:.1f}", f"{peak_memory_mb[name]:.0f}")
    return table


def measure_peak_memory_mb(code: str, *arguments: str) -> float:
    """Runs the Python `code` in a new process, and returns that process's peak resident memory."""
    command = [sys.executable, "-c", f"{PRINT_STATUS_AT_EXIT}\n{code}", *arguments]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return int(re.findall(r"^VmHWM:\s*(\d+) kB", output, re.MULTILINE)[-1]) / 1e3
