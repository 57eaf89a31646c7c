"""The suites of `vg3d bench`. Each is a module with `run_benchmark(setup) -> Table`."""
