from vg3d_ros.benchmarks.start import measure_peak_memory_mb


def test_peak_memory_counts_freed_buffers_and_excludes_the_parent_process():
    baseline_mb = measure_peak_memory_mb("pass")
    assert baseline_mb < 100  # This process has imported torch, so it is larger.
    assert 90 < measure_peak_memory_mb("b'x' * 100_000_000") - baseline_mb < 110
