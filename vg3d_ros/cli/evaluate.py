import json
from pathlib import Path
from typing import Annotated, Any, Literal

import tyro

from vg3d_ros.errors import InputError
from vg3d_ros.options import DataName, Mode


def evaluate(
    data_set: tyro.conf.Positional[DataName],
    data: Path = Path("data"),
    mode: Mode = "mask",
    weights: str | None = None,
    split: Literal["val", "train", "test"] = "val",
    rooms: int | None = None,
    posed: tyro.conf.FlagCreatePairsOff[bool] = False,
    rotations: int = 1,
    as_json: Annotated[bool, tyro.conf.arg(name="json"), tyro.conf.FlagCreatePairsOff] = False,
    export: Path | None = None,
    device: str = "auto",
) -> int:
    """Print a paper's table: ESS3D's in box mode, and ConcreteNet's in mask mode.

    Example: vg3d eval scanrefer --data /data/scannet --mode box --weights tsp3d-scanrefer

    Args:
        data_set: The dataset to evaluate on.
        data: The dataset's root directory.
        mode: mask is ConcreteNet and box is ESS3D.
        weights: A weights directory, a .pth file or a checkpoint alias; the bundled weights by default.
        split: The test split has no labels, so it is only for --export.
        rooms: Evaluate only the first ROOMS scans.
        posed: Give each sentence's camera position as the viewpoint. Weights that take it as input always get it.
        rotations: 5 for ConcreteNet's test-time ensembling.
        as_json: Print JSON instead of a table.
        export: Save the predictions for the ScanRefer benchmark.
        device: auto, cpu or cuda.
    """
    if export and (data_set != "scanrefer" or export.is_dir() or not export.parent.is_dir()):
        raise InputError("--export needs the dataset scanrefer, and a file name in a directory that exists")

    from vg3d_ros.datasets.config import DatasetConfig
    from vg3d_ros.datasets.scannet import ScanNet
    from vg3d_ros.evaluation.benchmark_export import build_benchmark_predictions
    from vg3d_ros.evaluation.metrics import summarize_records
    from vg3d_ros.evaluation.protocols import evaluate_dataset
    from vg3d_ros.grounder import Grounder

    grounder = Grounder([mode], weights, weights, device, rotations)
    with_viewpoints = posed or grounder.config(mode).requires_viewpoint
    dataset = DatasetConfig(name=data_set, root=data, scan_count=rooms).load_split(split, with_viewpoints)
    grounder.warm_up()
    records = list(evaluate_dataset(grounder, mode, dataset))
    if export:
        export.write_text(json.dumps(build_benchmark_predictions(records, ScanNet(data).class_by_label)))
    summary = summarize_records(records, mode)
    if as_json:
        print(json.dumps(summary))
    else:
        _print_summary(summary, f"{data_set} {split}, {mode} mode")
    return 0


def _print_summary(summary: dict[str, Any], title: str) -> None:
    import rich
    from rich.table import Table

    accuracy = summary["accuracy"]
    table = Table("", *accuracy, title=title)
    for metric in accuracy.get("overall", ()):
        cells = [str(round(metrics[metric], 2)) if metric in metrics else "" for metrics in accuracy.values()]
        table.add_row(metric, *cells)
    rich.print(table)
    for condition, query_rate in summary["queries a second"].items():
        rich.print(f"{query_rate:.1f} queries a second {condition}")
