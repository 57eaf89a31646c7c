import subprocess
import sys

import numpy as np
import pytest
from camera_frames import create_pose, get_center, render_frame
from matplotlib.cbook import get_sample_data
from PIL import Image
from rooms import EAST_CHAIR, RED_CHAIR, SOFA, WEST_CHAIR, apply_loop_closure

from vg3d_ros.camera.encoder import ImageTextEncoder
from vg3d_ros.errors import InputError

COFFEE_TABLE = 5
CABINET = 6
TEXTURE_ROWS, TEXTURE_COLUMNS = np.mgrid[:240, :240]


def create_texture(mask, color):
    return np.where(mask[..., None], color, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def frames(room):
    """The cloud has none of these textures."""
    is_dot = np.hypot(TEXTURE_ROWS % 20 - 10, TEXTURE_COLUMNS % 30 - 15) < 6
    textures = {
        EAST_CHAIR: create_texture(~is_dot, (20, 40, 170)),
        WEST_CHAIR: create_texture(TEXTURE_ROWS % 20 < 10, (20, 40, 170)),
        COFFEE_TABLE: create_texture((TEXTURE_ROWS // 30 + TEXTURE_COLUMNS // 30) % 2 == 0, (0, 0, 0)),
        CABINET: np.array(Image.open(get_sample_data("grace_hopper.jpg", asfileobj=False))),
    }
    positions = {
        WEST_CHAIR: (0.9, 2.5, 1.2),
        EAST_CHAIR: (3.6, 1.7, 1.2),
        COFFEE_TABLE: (2.3, 2.3, 1.5),
        CABINET: (3.2, 1.9, 1.0),
    }
    poses = [create_pose(position, get_center(room, instance_id)) for instance_id, position in positions.items()]
    return [render_frame(room, pose, textures) for pose in poses]


@pytest.fixture(scope="module")
def camera_scene(grounder, room, frames):
    return grounder.encode(room.xyz, room.rgb, frames=iter(frames))


@pytest.fixture
def forbid_image_embedding(camera_scene, monkeypatch):
    monkeypatch.delattr(ImageTextEncoder, "embed_images")


def assert_found(room, result, instance_id):
    assert result.status == "found", result.reason
    assert room.compute_mask_iou(result.candidates[0].indices, instance_id) > 0.4


@pytest.mark.parametrize("mode", ["mask", "box"])
@pytest.mark.parametrize(
    ("sentence", "instance_id"),
    [
        ("the chessboard", COFFEE_TABLE),
        ("find the naval officer", CABINET),  # not in the lexicon
        ("the striped chair", WEST_CHAIR),
        ("the chair closest to the naval officer", RED_CHAIR),
        ("the chessboard next to the sofa", COFFEE_TABLE),
    ],
)
def test_frames_verify_what_the_cloud_cannot(grounder, room, scene, camera_scene, sentence, instance_id, mode):
    assert grounder.ground(scene, sentence, mode).status != "found"
    assert_found(room, grounder.ground(camera_scene, sentence, mode), instance_id)


@pytest.mark.parametrize(
    "sentence",
    ["the aquarium", "the giraffe", "the pool table", "the bed", "the chessboard on the sofa", "Anna's chessboard"],
)
def test_absent_or_unverifiable_object_is_not_answered(grounder, camera_scene, sentence):
    assert grounder.ground(camera_scene, sentence).status in ("not_found", "uncertain")


@pytest.mark.parametrize("sentence", ["the broken sofa", "Anna's sofa", "the sofa in the kitchen"])
def test_detail_that_no_image_shows_stays_unverifiable(grounder, room, camera_scene, sentence):
    result = grounder.ground(camera_scene, sentence)
    assert result.status == "uncertain"
    assert [constraint.state for constraint in result.constraints] == ["satisfied", "unverifiable"]


def test_objects_without_a_view_keep_the_clouds_answers(grounder, room, camera_scene):
    assert_found(room, grounder.ground(camera_scene, "the chair by the window"), RED_CHAIR)
    assert_found(room, grounder.ground(camera_scene, "the green couch"), SOFA)
    assert grounder.ground(camera_scene, "the leather couch").status == "uncertain"


def test_state_that_the_views_do_not_show_is_unverifiable(grounder, camera_scene):
    for sentence in ("the empty table", "the closed table"):
        assert grounder.ground(camera_scene, sentence).constraints[1].state == "unverifiable"


def test_negated_attribute_is_checked(grounder, room, camera_scene):
    assert_found(room, grounder.ground(camera_scene, "the blue chair that is not striped"), EAST_CHAIR)


def test_embeddings_survive_a_loop_closure(grounder, room, camera_scene, forbid_image_embedding):
    scene = grounder.encode(apply_loop_closure(room.xyz, 0.5, 5), room.rgb, previous=camera_scene)
    assert_found(room, grounder.ground(scene, "the chessboard"), COFFEE_TABLE)


def test_same_frames_are_neither_embedded_nor_fused_twice(grounder, camera_scene, frames, forbid_image_embedding):
    scene = grounder.add_frames(camera_scene, frames)
    expected, actual = (grounder.ground(item, "the chair").candidates for item in (camera_scene, scene))
    assert [candidate.score for candidate in actual] == pytest.approx([candidate.score for candidate in expected])


def test_background_embeddings_reach_a_newer_scene_but_not_its_states(grounder, room, scene, frames):
    newer_scene = grounder.encode(room.xyz, room.rgb, previous=scene)
    embedded_scene = grounder.add_frames(scene, frames[2:3])
    assert grounder.ground(scene, "the chessboard").status == "uncertain"
    newer_scene = grounder.add_frames(newer_scene, [], previous=embedded_scene)
    result = grounder.ground(newer_scene, "the chessboard")
    assert_found(room, result, COFFEE_TABLE)
    for item, is_stale in ((embedded_scene, False), (newer_scene, True)):
        probabilities = item._images.matcher.match_attribute("empty", "table", [result.candidates[0].id])
        assert np.isnan(probabilities[0]) == is_stale


def test_frames_of_another_type_are_refused(grounder, scene, frames):
    for value in (frames[0], [frames[0].image]):
        with pytest.raises(InputError, match="CameraFrame"):
            grounder.add_frames(scene, value)


def test_camera_package_is_not_imported_without_frames():
    code = "import sys, vg3d_ros.grounder; sys.exit('vg3d_ros.camera' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_lost_object_is_not_answered_and_gets_its_embedding_back(grounder, room, scene, frames):
    scene = grounder.add_frames(scene, frames[2:3])
    is_kept = room.xyz[:, 0] > 3.2
    partial_scene = grounder.encode(room.xyz[is_kept], room.rgb[is_kept], previous=scene)
    for sentence in ("the chessboard", "the wooden chair", "the chair with a torn seat"):
        assert grounder.ground(partial_scene, sentence).status in ("uncertain", "ambiguous")
    scene = grounder.encode(room.xyz, room.rgb, previous=partial_scene)
    assert_found(room, grounder.ground(scene, "the chessboard"), COFFEE_TABLE)
