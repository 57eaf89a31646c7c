"""Fuses a stream of posed clouds into one map."""

from __future__ import annotations

import contextlib
import statistics
from collections import deque
from collections.abc import Callable

import numpy as np

from vg3d_ros.cloud import records
from vg3d_ros.errors import InputError
from vg3d_ros.mapping.accumulator import Accumulator
from vg3d_ros.mapping.frame_policy import FramePolicy, Mobility, PosedCloud, has_sensor_name
from vg3d_ros.mapping.free_space import RangeImage
from vg3d_ros.mapping.motion_detector import MotionDetector
from vg3d_ros.mapping.sensor_pose import find_sensor_pose
from vg3d_ros.mapping.transform_buffer import MissingTransformError

MIN_STAMP_JUMP_SECONDS = 5.0
RESTART_CLOUD_COUNT = 3  # consecutive clouds that must conflict with the map before it is discarded
STAMP_WINDOW_SIZE = 5  # the map's time is the median of this many stamps, so that one wrong stamp has no effect
# The budget of carving, in projected points of the cloud and of the map. It skips clouds while it is over budget.
CARVING_BUDGET_PER_SECOND = 1_500_000  # by the stamps; at most about a third of a CPU core
MIN_CARVING_BUDGET_PER_CLOUD = 100_000


class IncompatibleCloudError(InputError):
    pass


class MovingSensorError(InputError):
    def __init__(self, frame: str) -> None:
        super().__init__(
            f"clouds in '{frame}' cannot be accumulated: the frame moves, and TF has no transform to a fixed frame. "
            f"Publish its pose on /tf, or set fixed_frame to '{frame}' if it is stationary"
        )
        self.frame = frame


class Mapper:
    """Not thread-safe. `on_restart` gets the cause each time that a new map replaces the old one."""

    def __init__(self, policy: FramePolicy, voxel_size: float, on_restart: Callable[[str], None]) -> None:
        self._policy = policy
        self._voxel_size = voxel_size
        self._on_restart = on_restart
        self._accumulator: Accumulator | None = None
        self._motion_detector: MotionDetector | None = None  # set while the map's frame is not known to be fixed
        self._moving_frames: set[str] = set()
        self._recent_times: deque[float] = deque(maxlen=STAMP_WINDOW_SIZE)
        self._conflicting_clouds: list[tuple[PosedCloud, float]] = []
        self._carving_debt = 0  # projected points beyond the budget
        self._uncarved_cloud: PosedCloud | None = None  # only ever the newest cloud
        self._is_pose_pending = False  # TF lacked the sensor's pose for `_uncarved_cloud`
        self._is_from_camera = False
        self.frame = ""

    def __len__(self) -> int:
        return len(self._accumulator or ())

    def add_cloud(self, cloud: PosedCloud, arrival_time: float) -> None:
        """Raises InputError if `cloud` cannot be fused. `arrival_time` replaces a stamp of 0."""
        is_unfixed = cloud.mobility is Mobility.UNKNOWN
        if cloud.mobility is Mobility.MOBILE or (is_unfixed and cloud.frame in self._moving_frames):
            raise MovingSensorError(cloud.frame)
        time = cloud.time or max([arrival_time, *self._recent_times])
        if self._accumulator and cloud.frame != self.frame:
            if cloud.frame == self._policy.find_fixed_frame(self.frame):
                self._move_to_frame(self._accumulator, cloud.frame)
            elif self._motion_detector is None:  # the sensor changed its parent, from one fixed frame to another
                with contextlib.suppress(MissingTransformError):
                    transform = self._policy.transforms.lookup_transform(self.frame, cloud.frame, cloud.time)
                    cloud = cloud.transform_to_frame(self.frame, transform)
        mismatch = self._describe_mismatch(cloud)
        conflict = mismatch or self._describe_stamp_jump(time)
        if not conflict:
            self._conflicting_clouds.clear()
            self._fuse_cloud(cloud, time)
            return
        self._conflicting_clouds.append((cloud, time))
        if len(self._conflicting_clouds) >= RESTART_CLOUD_COUNT:
            self._restart_map(conflict)
        elif mismatch:
            raise IncompatibleCloudError(f"the cloud cannot be accumulated: {mismatch}")
        else:
            self._fuse_cloud(cloud, self._get_time())

    def handle_clock_jump(self, old_time: float, new_time: float) -> None:
        """Discards the map, unless the stamps have already shown this jump."""
        if self._accumulator and self._get_time() > (old_time + new_time) / 2:
            self._restart_map(f"the clock jumped back by {old_time - new_time:.1f} s")

    def set_voxel_size(self, voxel_size: float) -> None:
        if self._accumulator is not None and voxel_size != self._voxel_size:
            self._accumulator = self._accumulator.resample_grid(voxel_size)
        self._voxel_size = voxel_size

    def remove_oldest(self, max_points: int) -> int:
        """Returns the number of points removed."""
        return self._accumulator.remove_oldest(max_points) if self._accumulator else 0

    def remove_expired(self, point_lifetime: float) -> None:
        if self._accumulator and point_lifetime:
            self._accumulator.retain_points(self._accumulator.times >= self._get_time() - point_lifetime)

    def export_cloud(self, point_lifetime: float = 0.0) -> np.ndarray:
        """Returns the points observed within `point_lifetime` seconds of the newest cloud, or all if it is 0."""
        if not self._accumulator:
            raise InputError("the accumulated clouds have no valid points")
        self._carve_free_space(self._accumulator)
        self._accumulator.compact_voxels()
        min_time = max(self._recent_times[-1], self._get_time()) - (point_lifetime or np.inf)
        mask = self._accumulator.times >= min_time
        if self._is_from_camera:
            mask &= ~self._accumulator.find_outliers()
        return self._accumulator.export_cloud(mask)

    def _get_time(self) -> float:
        return statistics.median_low(self._recent_times)

    def _describe_mismatch(self, cloud: PosedCloud) -> str:
        if not self._accumulator:
            return ""
        if cloud.frame != self.frame:
            return f"the frame changed from '{self.frame}' to '{cloud.frame}'"
        missing_names = sorted(set(self._accumulator.dtype.names or ()) - set(cloud.records.dtype.names or ()))
        return f"the map's fields {', '.join(missing_names)} are missing" if missing_names else ""

    def _describe_stamp_jump(self, time: float) -> str:
        jump = self._get_time() - time if self._accumulator else 0
        return f"the stamps jumped back by {jump:.1f} s" if jump > MIN_STAMP_JUMP_SECONDS else ""

    def _move_to_frame(self, accumulator: Accumulator, frame: str) -> None:
        """Follows a transform that arrived after the first clouds."""
        if self._motion_detector and has_sensor_name(self.frame):
            self._restart_map(f"its clouds in '{self.frame}' arrived before their transform to '{frame}'")
            return
        transform = self._policy.transforms.lookup_transform(frame, self.frame)
        self._accumulator = accumulator.resample_grid(self._voxel_size, transform)
        self._motion_detector = None
        self._uncarved_cloud = None
        self.frame = frame

    def _restart_map(self, cause: str) -> None:
        clouds = self._conflicting_clouds
        self._conflicting_clouds = []
        self._accumulator = None
        self._on_restart(cause)
        for cloud, time in clouds:
            if cloud.frame == clouds[-1][0].frame and not self._describe_mismatch(cloud):
                self._fuse_cloud(cloud, time)

    def _fuse_cloud(self, cloud: PosedCloud, time: float) -> None:
        if not self._accumulator:
            self._accumulator = Accumulator(cloud.records.dtype, self._voxel_size)
            self._motion_detector = MotionDetector(has_sensor_name(cloud.frame))
            self._recent_times.clear()
            self._uncarved_cloud = None
            self.frame = cloud.frame
        if cloud.mobility is Mobility.FIXED:
            self._motion_detector = None
        if self._motion_detector and self._motion_detector.detect_motion(records.extract_positions(cloud.records)):
            self._moving_frames.add(cloud.frame)
            self._accumulator = None
            raise MovingSensorError(cloud.frame)
        interval = time - self._recent_times[-1] if self._recent_times else 0
        self._recent_times.append(time)
        if self._is_pose_pending:  # the previous cloud's sensor pose may have arrived since
            self._carve_free_space(self._accumulator)
        self._accumulator.add_cloud(cloud.records, max(time, self._get_time()))
        self._uncarved_cloud = cloud
        self._is_pose_pending = False
        self._is_from_camera = cloud.is_from_camera
        budget = max(int(CARVING_BUDGET_PER_SECOND * interval), MIN_CARVING_BUDGET_PER_CLOUD)
        self._carving_debt = max(self._carving_debt - budget, 0)
        if not self._carving_debt:
            self._carve_free_space(self._accumulator)

    def _carve_free_space(self, accumulator: Accumulator) -> None:
        cloud = self._uncarved_cloud
        if cloud is None:
            return
        try:
            sensor = find_sensor_pose(cloud, self._policy)
        except MissingTransformError:
            self._is_pose_pending = True
            return
        self._uncarved_cloud = None
        if sensor is not None:
            image = RangeImage.from_points(records.extract_positions(cloud.records), sensor)
            self._carving_debt = len(cloud.records) + accumulator.carve_free_space(image)
