import logging
from pathlib import Path
from typing import Annotated, Literal

import tyro

from vg3d_ros.cli.ground_output import format_objects, format_result
from vg3d_ros.cli.output_paths import check_output_paths, check_picture_path
from vg3d_ros.errors import InputError
from vg3d_ros.options import DEFAULT_MIN_CONFIDENCE, Mode, Units, Up
from vg3d_ros.result import Status, Viewpoint


def run_ground(
    cloud: tyro.conf.Positional[Path],
    sentences: tyro.conf.Positional[tuple[str, ...]] = (),
    mode: Mode = "mask",
    viewpoint: tuple[float, ...] = (),
    up: Literal["auto", Up] = "auto",
    units: Literal["auto", Units] = "auto",
    topic: str | None = None,
    picture: Path | None = None,
    stages: Path | None = None,
    save_target: Path | None = None,
    as_json: Annotated[bool, tyro.conf.arg(name="json"), tyro.conf.FlagCreatePairsOff] = False,
    list_objects: Annotated[bool, tyro.conf.arg(name="list"), tyro.conf.FlagCreatePairsOff] = False,
    weights: str | None = None,
    device: str = "auto",
    min_confidence: float = DEFAULT_MIN_CONFIDENCE,
    names: Path | None = None,
) -> int:
    """Find objects in a cloud file or a bag, without ROS. Exits with 0 for an answer, 1 for none, 2 for bad input.

    Example: vg3d ground room.ply "the chair by the window" --picture chair.png

    Args:
        cloud: The file, or a ROS 2 bag's directory.
        sentences: The queries, each in quotes.
        mode: mask is ConcreteNet and box is ESS3D.
        viewpoint: X Y Z of the speaker in metres, and optionally DX DY DZ of their forward direction.
        up: The cloud's axis that points up, if it is not detected; optical for a camera's frame (z forward, y down).
        units: The file's length unit; auto assumes metres, and rejects an implausible scale. Results are in metres.
        topic: The bag's PointCloud2 topic, if it has several.
        picture: Save a picture of the answers.
        stages: In box mode, save a picture of what each stage prunes and completes.
        save_target: Save the points of every object that was found, as PLY or PCD.
        as_json: Print one JSON object per sentence.
        list_objects: Print every object that the mask model finds.
        weights: A directory, a .pth file or a checkpoint alias, instead of the bundled weights.
        device: auto, cpu or cuda.
        min_confidence: The confidence, from 0 to 1, below which an answer is uncertain instead of found.
        names: A file of names for objects and regions, as the node saves it, which sentences can then use.
    """
    if not sentences and not list_objects:
        raise InputError('give a sentence, such as "the chair", or --list')
    if len(viewpoint) not in (0, 3, 6):
        raise InputError("--viewpoint takes X Y Z, or X Y Z DX DY DZ")
    if save_target and (len(sentences) != 1 or save_target.suffix.lower() not in (".ply", ".pcd")):
        raise InputError("--save-target needs exactly one sentence, and a name that ends in .ply or .pcd")
    if stages and (mode != "box" or len(sentences) != 1):
        raise InputError("--stages needs --mode box and exactly one sentence")
    check_output_paths(cloud, {"--picture": picture, "--stages": stages, "--save-target": save_target})
    check_picture_path("--picture", picture)
    check_picture_path("--stages", stages)

    from vg3d_ros.cli.file_scene import encode_file
    from vg3d_ros.cloud.files import write_cloud
    from vg3d_ros.visualization.selection import collect_point_indices

    speaker_viewpoint = Viewpoint(viewpoint[:3], viewpoint[3:] or None) if viewpoint else None
    modes: set[Mode] = {mode, "mask"} if list_objects else {mode}
    file_scene = encode_file(cloud, topic, up, units, modes, weights, device, min_confidence, names)
    grounder = file_scene.grounder
    scene = file_scene.scene
    if list_objects:
        print(format_objects(scene.objects, as_json))
    results = []
    for sentence in sentences:
        result = grounder.ground(scene, sentence, mode, speaker_viewpoint)
        results.append(result)
        approach_pose = None
        if as_json and result.status == Status.FOUND:
            approach_pose = scene.find_approach_pose(result.answers[0], start=viewpoint[:3] or None)
        print(format_result(sentence, result, as_json, approach_pose))

    if picture:
        from vg3d_ros.visualization.figures import draw_results

        draw_results(picture, scene, file_scene.points.rgb, list(zip(sentences, results, strict=True)))
    if stages:
        from vg3d_ros.visualization.stage_figure import draw_stages

        draw_stages(stages, scene, lambda: grounder.ground(scene, sentences[0], mode, speaker_viewpoint))
    if save_target:
        if results[0].status != Status.FOUND:
            message = "%s was not written, because the status is %s"
            logging.getLogger("vg3d").warning(message, save_target, results[0].status)
            return 1
        write_cloud(save_target, file_scene.points.select_indices(collect_point_indices(results[0].answers)))
    return int(any(result.status not in (Status.FOUND, Status.AMBIGUOUS) for result in results))
