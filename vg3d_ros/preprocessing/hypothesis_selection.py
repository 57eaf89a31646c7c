"""Decides between the expected up axis and scale of a cloud and their alternatives.

Strong evidence for an alternative corrects the up axis or refuses the scale. Weak evidence is returned as a doubt,
which keeps the cloud's answers from being `found`. Scores are the logits of plausibility.py.
"""

from dataclasses import dataclass, field

import numpy as np

from vg3d_ros.errors import InputError
from vg3d_ros.preprocessing.pipeline import VoxelizedInput
from vg3d_ros.preprocessing.plausibility import ProbeScore, TileScorer, build_profile_along, probe_hypothesis
from vg3d_ros.preprocessing.tiling import TilingConfig

CONVINCING_LAYOUT_LEAD = 0.6  # if the expected up axis leads all others by this, the network is not run
MAX_LAYOUT_DEFICIT = 2.5  # an up axis that trails the expected one by more is not probed
CONVINCING_UP_RECOGNITION = 12.3  # above this, only an up axis with a better layout is probed
MAX_ROTATED_RECOGNITION = 15.0  # a noise-free room on its side scores up to about 14; above this, nothing is probed
CONVINCING_SCALE_RECOGNITION = 17.0
MIN_ALTERNATIVE_RECOGNITION = 9.5
MIN_ENLARGED_RECOGNITION = 11.0  # enlarging a part of a room also makes it easier to recognise
MAX_UNRECOGNIZED_SCORE = 7.5  # upright rooms score from about 9
MIN_SCORE_GAIN = 1.0
MIN_DOUBT_GAIN = 2.0  # of recognition
NOISE_VOXEL_COUNT = 10_000  # on fewer coarse voxels, strong evidence needs a proportionally larger gain
MIN_LAYOUT_ONLY_GAIN = 2.0
MAX_ROOM_HEIGHT = 3.3  # metres
MIN_ROOM_HEIGHT = 1.7

UP_REMEDY = "give its up axis (up=, or --up x, y, z, -x, -y, -z or optical)"
UNITS_REMEDY = "rescale it, or give its unit (units=, or --units m, cm, mm, in or ft)"


@dataclass(frozen=True)
class HypothesisSelection:
    cloud: VoxelizedInput
    up_candidates: list[np.ndarray]  # the expected one first
    tiling: TilingConfig
    scorer: TileScorer | None  # None for weights without a detection head; then only the layout counts
    _scores: dict[tuple[int, float], ProbeScore] = field(default_factory=dict)

    def select_up_index(self) -> tuple[int, str | None]:
        """Returns an index into `up_candidates`, and any doubt about it."""
        layouts = [build_profile_along(self.cloud.voxels, up).compute_layout_score() for up in self.up_candidates]
        if max(layouts[1:], default=-np.inf) < layouts[0] - CONVINCING_LAYOUT_LEAD:
            return 0, None
        expected = self._score_hypothesis(0)
        max_deficit = 0.0 if expected.recognition >= CONVINCING_UP_RECOGNITION else MAX_LAYOUT_DEFICIT
        indices = [index for index in range(1, len(layouts)) if layouts[index] > layouts[0] - max_deficit]
        if not indices or expected.recognition >= MAX_ROTATED_RECOGNITION:
            return 0, None
        indices.sort(key=lambda index: -self._score_hypothesis(index).total)
        best = self._score_hypothesis(indices[0])
        gain = best.total - expected.total
        if gain <= (MIN_SCORE_GAIN if self.scorer else MIN_LAYOUT_ONLY_GAIN) or best.recognition < expected.recognition:
            return 0, None

        is_recognized = self.scorer is None or best.recognition >= MIN_ALTERNATIVE_RECOGNITION
        if not _is_strong_evidence(gain, best.voxel_count):
            is_doubtful = is_recognized and (
                self.scorer is None or best.recognition > expected.recognition + MIN_DOUBT_GAIN
            )
            return 0, f"the cloud may not be upright; {UP_REMEDY}" if is_doubtful else None
        if not is_recognized and expected.recognition > MAX_UNRECOGNIZED_SCORE:
            return 0, None
        if not is_recognized or (
            len(indices) > 1 and best.total < self._score_hypothesis(indices[1]).total + MIN_SCORE_GAIN
        ):
            raise InputError(f"the cloud is not upright, and which axis is up is unclear; {UP_REMEDY}")
        return indices[0], None

    def check_scale(self, up_index: int) -> str | None:
        """Raises if the cloud is clearly recognised better at another scale, and otherwise returns any doubt."""
        scales = self._list_scale_candidates(up_index) if self.scorer else ()
        if not scales or (expected := self._score_hypothesis(up_index)).recognition >= CONVINCING_SCALE_RECOGNITION:
            return None
        scale = max(scales, key=lambda scale: self._score_hypothesis(up_index, scale).recognition)
        best = self._score_hypothesis(up_index, scale)
        # The network recognises an enlarged room better than a reduced one, so a gain from reducing counts for more.
        gain = best.recognition - expected.recognition + (MIN_SCORE_GAIN if scale < 1 else 0)
        min_recognition = MIN_ALTERNATIVE_RECOGNITION if scale < 1 else MIN_ENLARGED_RECOGNITION
        if gain <= MIN_SCORE_GAIN or best.recognition < min_recognition:
            return None
        cause = f"its objects seem about {1 / scale:.1f} times their usual size; {UNITS_REMEDY}"
        if _is_strong_evidence(gain, np.sqrt(best.voxel_count * expected.voxel_count)):
            raise InputError(f"the cloud is not in metres: {cause}")
        return f"the cloud may not be in metres: {cause}"

    def _list_scale_candidates(self, up_index: int) -> tuple[float, ...]:
        """Returns the factors that would bring unusual ceiling and table heights into their usual ranges."""
        profile = build_profile_along(self.cloud.voxels, self.up_candidates[up_index])
        if profile.top_height < MIN_ROOM_HEIGHT:
            return 2.0, 3.3
        coverage = profile.compute_coverage
        if profile.top_height > MAX_ROOM_HEIGHT or coverage(1.15, 1.9) > coverage(0.3, 1.0):
            return 0.5, 0.3
        return ()

    def _score_hypothesis(self, up_index: int, scale: float = 1.0) -> ProbeScore:
        if (up_index, scale) not in self._scores:
            up = self.up_candidates[up_index]
            self._scores[up_index, scale] = probe_hypothesis(self.cloud, up, scale, self.tiling, self.scorer)
        return self._scores[up_index, scale]


def _is_strong_evidence(gain: float, voxel_count: float) -> bool:
    return gain * voxel_count > MIN_SCORE_GAIN * NOISE_VOXEL_COUNT
