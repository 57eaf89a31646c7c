"""Estimates the rigid motion between two maps from their objects: RANSAC over pairs, then least squares.

Both frames have z up, so a motion is a yaw and a translation.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from vg3d_ros.geometry.transforms import RigidTransform
from vg3d_ros.tracking.objects import ObjectSet, compute_pairwise_appearance

MAX_SOURCE_COUNT = 96  # objects that score a hypothesis
SEED_COUNT = 16  # objects whose pairs generate the hypotheses
CORRESPONDENCE_COUNT = 8  # targets that are tried for each seed
MAX_HYPOTHESIS_COUNT = 128
REFINED_HYPOTHESIS_COUNT = 4
REFINEMENT_STEP_COUNT = 2
MAX_LATTICE_STEP_COUNT = 20
MIN_SIMILARITY = 0.3
MIN_BASELINE = 0.25  # metres between the two seeds of a hypothesis
MAX_BASELINE_ERROR = 0.2  # metres
POSITION_TOLERANCE = 0.08  # metres; the standard deviation of a centre, before the share of the object's length
POSITION_TOLERANCE_PER_LENGTH = 0.08
MIN_INLIER_WEIGHT = 0.25
MIN_INLIER_COUNT = 3
MIN_INLIER_FRACTION = 0.4  # of the smaller set
SUFFICIENT_SUPPORT_FRACTION = 0.9  # of the sources; a prior with this much support needs no search
MAX_LOCAL_DISPLACEMENT = 2.5  # metres; less than the distance between two rooms that are furnished alike
MIN_LOCAL_SUPPORT_RATIO = 1.1  # to the prior's support
MIN_DISTANT_SUPPORT_RATIO = 3.0
MIN_DISTINCT_DISPLACEMENT = 0.3  # metres from the best motion
MIN_AMBIGUOUS_SUPPORT_RATIO = 0.85  # to the best motion's support


@dataclass(frozen=True, eq=False)
class Registration:
    transform: RigidTransform  # from the source frame to the target frame
    is_supported: bool  # whether enough objects agree with it
    is_ambiguous: bool = False  # whether a different motion fits about equally


def register_objects(
    sources: ObjectSet, targets: ObjectSet, prior: RigidTransform, max_displacement: float = np.inf
) -> Registration:
    """Returns `prior` itself unless a motion within `max_displacement` metres of it fits clearly better."""
    if not len(sources) or not len(targets):
        return Registration(prior, is_supported=False)
    rng = np.random.default_rng(0)
    scorer = _MotionScorer(sources[rng.permutation(len(sources))[:MAX_SOURCE_COUNT]], targets)
    prior_fit = scorer.evaluate_transform(prior)
    if prior_fit.support >= SUFFICIENT_SUPPORT_FRACTION * len(scorer.sources):
        return Registration(prior, is_supported=True)

    smaller_count = len(scorer.sources) * min(1, len(targets) / len(sources))
    min_inlier_count = max(min(MIN_INLIER_COUNT, len(sources)), MIN_INLIER_FRACTION * smaller_count)
    better_fits = []
    for transform in (prior, *scorer.find_best_hypotheses(prior, max_displacement, rng)):
        fit = scorer.refine_transform(transform)
        displacement = fit.compute_displacement(prior_fit)
        min_ratio = MIN_LOCAL_SUPPORT_RATIO if displacement <= MAX_LOCAL_DISPLACEMENT else MIN_DISTANT_SUPPORT_RATIO
        is_better = fit.support > min_ratio * prior_fit.support and displacement <= max_displacement
        if is_better and fit.inlier_count >= min_inlier_count:
            better_fits.append(fit)
    if not better_fits:
        return Registration(prior, prior_fit.inlier_count >= min_inlier_count)
    best = max(better_fits, key=lambda fit: fit.support)
    is_ambiguous = any(
        fit.support > MIN_AMBIGUOUS_SUPPORT_RATIO * best.support
        and fit.compute_displacement(best) > MIN_DISTINCT_DISPLACEMENT
        for fit in better_fits
    )
    transform = best.transform
    if len(sources) > len(scorer.sources):
        transform = scorer.correct_lattice_shift(best, sources)
    return Registration(transform, is_supported=True, is_ambiguous=is_ambiguous)


def compute_position_tolerances(objects: ObjectSet) -> np.ndarray:
    """Returns the standard deviation in metres of each centre between two scans."""
    return POSITION_TOLERANCE + POSITION_TOLERANCE_PER_LENGTH * objects.sizes.max(-1)


@dataclass(frozen=True, eq=False)
class _Fit:
    transform: RigidTransform
    positions: np.ndarray  # (S, 3) of the transformed sources
    target_indices: np.ndarray  # (S,) the nearest target of each
    weights: np.ndarray  # (S,) from 0 to 1, for distance and appearance

    @property
    def support(self) -> float:
        return float(self.weights.sum())

    @property
    def inlier_count(self) -> int:
        return int((self.weights >= MIN_INLIER_WEIGHT).sum())

    def compute_displacement(self, other: "_Fit") -> float:
        return float(np.linalg.norm(self.positions - other.positions, axis=1).mean())


class _MotionScorer:
    def __init__(self, sources: ObjectSet, targets: ObjectSet) -> None:
        self.sources = sources
        self._target_centers = targets.centers
        self._tree = KDTree(targets.centers)
        self._similarities = compute_pairwise_appearance(sources, targets)
        self._tolerances = compute_position_tolerances(sources)

    def evaluate_transform(self, transform: RigidTransform) -> _Fit:
        positions = transform.apply(self.sources.centers)
        return _Fit(transform, positions, *self._score_positions(positions))

    def refine_transform(self, transform: RigidTransform) -> _Fit:
        fit = self.evaluate_transform(transform)
        for _ in range(REFINEMENT_STEP_COUNT):
            if fit.inlier_count < 2:
                break
            matched_centers = self._target_centers[fit.target_indices]
            rotation, translation = _fit_motions(self.sources.centers, matched_centers, fit.weights)
            fit = self.evaluate_transform(RigidTransform(rotation, translation))
        return fit

    def find_best_hypotheses(
        self, prior: RigidTransform, max_displacement: float, rng: np.random.Generator
    ) -> list[RigidTransform]:
        """Returns the motions with the most support that differ from each other."""
        source_pairs, target_pairs = self._find_congruent_pairs(prior, max_displacement)
        selected = rng.permutation(len(source_pairs))[:MAX_HYPOTHESIS_COUNT]
        rotations, translations = _fit_motions(source_pairs[selected], target_pairs[selected], np.ones(2))
        positions = self.sources.centers @ rotations.swapaxes(1, 2) + translations[:, None]
        order = np.argsort(-self._score_positions(positions)[1].sum(1), kind="stable")
        hypotheses: list[RigidTransform] = []
        while len(order) and len(hypotheses) < REFINED_HYPOTHESIS_COUNT:
            hypotheses.append(RigidTransform(rotations[order[0]], translations[order[0]]))
            displacements = np.linalg.norm(positions[order] - positions[order[0]], axis=2).mean(1)
            order = order[displacements > MIN_DISTINCT_DISPLACEMENT]
        return hypotheses

    def correct_lattice_shift(self, fit: _Fit, all_sources: ObjectSet) -> RigidTransform:
        """Hill climbing over shifts by one object, scored by every source.

        In rows of equal objects, a motion that is off by a row fits all but the border, which a sample can miss.
        """
        tolerances = compute_position_tolerances(all_sources)
        anchor_index = np.linalg.norm(fit.positions - fit.positions.mean(0), axis=1).argsort()
        anchor_index = anchor_index[fit.weights[anchor_index] >= MIN_INLIER_WEIGHT][0]
        similar_centers = self._target_centers[self._similarities[anchor_index] >= MIN_INLIER_WEIGHT]
        offsets = similar_centers - self._target_centers[fit.target_indices[anchor_index]]
        shifts = offsets[np.linalg.norm(offsets, axis=1).argsort()[: 1 + CORRESPONDENCE_COUNT]]  # the first is zero
        transform = fit.transform
        for _ in range(MAX_LATTICE_STEP_COUNT):
            distances, _ = self._tree.query(transform.apply(all_sources.centers) + shifts[:, None])
            best_index = (distances <= 2 * tolerances).sum(1).argmax()
            if best_index == 0:
                break
            transform = self.refine_transform(RigidTransform(translation=shifts[best_index]) @ transform).transform
        return transform

    def _score_positions(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For (..., S, 3) positions of the sources, returns the nearest targets and the weights of those pairs."""
        distances, target_indices = self._tree.query(positions)
        similarities = self._similarities[np.arange(len(self.sources)), target_indices]
        return target_indices, similarities * np.exp(-((distances / self._tolerances) ** 2) / 2)

    def _find_congruent_pairs(self, prior: RigidTransform, max_displacement: float) -> tuple[np.ndarray, np.ndarray]:
        """Returns (H, 2, 3) centres of two sources, and of two similar targets that are equally far apart."""
        is_similar = self._similarities >= MIN_SIMILARITY
        seeds = np.flatnonzero(is_similar.any(1))[:SEED_COUNT]
        distances = np.linalg.norm(prior.apply(self.sources.centers[seeds])[:, None] - self._target_centers, axis=2)
        distances[~is_similar[seeds] | (distances > 2 * max_displacement)] = np.inf
        nearest = np.argsort(distances, axis=1)[:, :CORRESPONDENCE_COUNT]
        is_valid = np.isfinite(np.take_along_axis(distances, nearest, 1))
        source_centers = self.sources.centers[seeds[np.nonzero(is_valid)[0]]]
        target_centers = self._target_centers[nearest[is_valid]]

        pairs = np.column_stack(np.triu_indices(len(source_centers), 1))
        source_offsets = source_centers[pairs[:, 0]] - source_centers[pairs[:, 1]]
        target_offsets = target_centers[pairs[:, 0]] - target_centers[pairs[:, 1]]
        baselines = np.linalg.norm(source_offsets[:, :2], axis=1)
        errors = np.hypot(
            baselines - np.linalg.norm(target_offsets[:, :2], axis=1), source_offsets[:, 2] - target_offsets[:, 2]
        )
        pairs = pairs[(baselines >= MIN_BASELINE) & (errors <= MAX_BASELINE_ERROR)]
        return source_centers[pairs], target_centers[pairs]


def _fit_motions(sources: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weighted least squares for (..., N, 3) points. Returns (..., 3, 3) rotations about z, and translations."""
    source_means = np.average(sources, -2, weights)
    target_means = np.average(targets, -2, weights)
    complex_axes = np.array([1, 1j, 0])
    source_offsets = (sources - source_means[..., None, :]) @ complex_axes
    target_offsets = (targets - target_means[..., None, :]) @ complex_axes
    yaws = np.angle((target_offsets * source_offsets.conj()) @ weights)
    rotations = np.zeros((*np.shape(yaws), 3, 3))
    rotations[..., 0, 0] = rotations[..., 1, 1] = np.cos(yaws)
    rotations[..., 1, 0] = np.sin(yaws)
    rotations[..., 0, 1] = -np.sin(yaws)
    rotations[..., 2, 2] = 1
    return rotations, target_means - np.einsum("...ij,...j->...i", rotations, source_means)
