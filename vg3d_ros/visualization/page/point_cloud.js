const POSITION_BYTES = 12;
const COLOR_BYTES = 3;
const PERCENTILE_SAMPLE_COUNT = 1000;
const EXTENT_FRACTION = 0.985;

// The displayed points. Their frame is upright, with its origin on the floor at the centre.
export class PointCloud {
  // `bytes` holds all float32 positions, then all RGB bytes.
  constructor(bytes) {
    this.pointCount = bytes.byteLength / (POSITION_BYTES + COLOR_BYTES);
    this.xyz = new Float32Array(bytes, 0, 3 * this.pointCount);
    this.rgb = new Uint8Array(bytes, POSITION_BYTES * this.pointCount);
    const sample = this.samplePoints(PERCENTILE_SAMPLE_COUNT);
    this.radius = estimateExtent(sample.map(([x, y]) => Math.hypot(x, y)));
    this.height = estimateExtent(sample.map(([, , z]) => z));
  }

  // Returns `count` evenly spaced points, each as [x, y, z].
  samplePoints(count) {
    return Array.from({ length: count }, (_, step) => {
      const offset = 3 * Math.floor((step * this.pointCount) / count);
      return [...this.xyz.subarray(offset, offset + 3)];
    });
  }
}

// Returns a high percentile, which excludes outliers.
function estimateExtent(values) {
  return values.toSorted((first, second) => first - second)[Math.floor(EXTENT_FRACTION * values.length)];
}
