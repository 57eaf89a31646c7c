"""Symlink installs, and machines that lack a writable cache, OpenMP or a usable GPU."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import vg3d_ros
from vg3d_ros import device
from vg3d_ros.sparse import backends

CONCURRENT_CONVOLUTIONS = """
from concurrent.futures import ThreadPoolExecutor
import numba, torch
from vg3d_ros.sparse import backends

features, weight = torch.randn(50_000, 32), torch.randn(32, 32)
with ThreadPoolExecutor(2) as pool:
    for actual in pool.map(lambda _: backends.multiply_pointwise(features, weight), range(50)):
        torch.testing.assert_close(actual, features @ weight, atol=1e-4, rtol=1e-4)
print(numba.threading_layer())
"""


def run_python(code, environment, directory=None):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=os.environ | environment, cwd=directory, text=True).strip()


def test_launcher_template_is_executable_for_symlink_installs():
    assert os.access(Path(__file__).parents[1] / "tools/vg3d.in", os.X_OK)


def test_kernels_compile_without_a_writable_cache_directory(tmp_path):
    # Root ignores permissions, so a regular file occupies each path where Numba would create its cache.
    shutil.copy(Path(vg3d_ros.__file__).with_name("jit.py"), tmp_path)
    (tmp_path / "kernel.py").write_text(
        "from jit import compile_kernel\n@compile_kernel()\ndef add(a, b): return a + b"
    )
    blocking_file = tmp_path / "__pycache__"
    blocking_file.touch()
    environment = {"HOME": str(blocking_file), "XDG_CACHE_HOME": str(blocking_file), "NUMBA_CACHE_DIR": ""}
    assert run_python("import kernel; print(kernel.add(2, 3))", environment, tmp_path) == "5"


def test_concurrent_convolutions_do_not_abort_on_the_workqueue_layer():
    assert run_python(CONCURRENT_CONVOLUTIONS, {"NUMBA_THREADING_LAYER": "workqueue"}) == "workqueue"


@pytest.mark.parametrize("gpu_count", [0, 1])
def test_cpu_fallback_is_reported_only_if_a_gpu_is_present(gpu_count, monkeypatch, caplog):
    def fail_on_cuda(*_, **__):
        raise RuntimeError("no kernel image is available")

    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(device, "GPU_DEVICE_NODES", ())
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpu_count)
    monkeypatch.setattr(torch, "ones", fail_on_cuda)
    assert device.select_device("auto").type == "cpu"
    assert ["no kernel image" in message for message in caplog.messages] == [True] * gpu_count


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_triton_is_the_default_backend_on_cuda(dtype):
    pytest.importorskip("triton", reason="needs Triton")
    assert backends.select_default_backend("cuda", dtype) == "triton"
