// Images in the patient, in mm. A tile's `corner` is its top left; `right` and `down` are unit vectors.

const DISC_DISTANCE_MM = 35;

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const minus = (a, b) => a.map((value, axis) => value - b[axis]);
const cross = ([a, b, c], [x, y, z]) => [b * z - c * y, c * x - a * z, a * y - b * x];
const between = (a, b, share) => a.map((value, axis) => value + share * (b[axis] - value));
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

const inPatient = (tile, [x, y]) => tile.corner.map((value, axis) => value + x * tile.right[axis] + y * tile.down[axis]);
const onTile = (tile, point) => [tile.right, tile.down].map((axis) => dot(minus(point, tile.corner), axis));
const centreOf = (tile) => inPatient(tile, [tile.width / 2, tile.height / 2]);

// The two ends of the line along which `other` passes through the plane of `tile`, or null.
function cutLine(tile, other) {
  const { width, height } = other;
  const corners = [[0, 0], [width, 0], [width, height], [0, height]].map((place) => inPatient(other, place));
  const depths = corners.map((corner) => dot(minus(corner, tile.corner), cross(tile.right, tile.down)));
  const ends = corners.flatMap((corner, i) => {
    const next = (i + 1) % 4;
    if (depths[i] < 0 === depths[next] < 0) return [];
    return [onTile(tile, between(corner, corners[next], depths[i] / (depths[i] - depths[next])))];
  });
  return ends.length ? ends.sort((a, b) => a[0] - b[0]) : null;
}

// To the image itself, since the plane of an angled slab runs on through discs that it does not show.
function distanceTo(tile, point) {
  const [x, y] = onTile(tile, point);
  return Math.hypot(...minus(point, inPatient(tile, [clamp(x, 0, tile.width), clamp(y, 0, tile.height)])));
}

function least(items, measure) {
  return items.reduce((best, item) => (measure(item) < measure(best) ? item : best), items[0]);
}

const nearestTile = (tiles, point) => least([...tiles.keys()], (index) => distanceTo(tiles[index], point));

// Where a level that has no slice probably lies: a disc's distance per level from the nearest that has.
function likelySlice({ heights }, rows, rank) {
  const known = least(rows.filter((row) => row.slice !== null), (row) => Math.abs(row.rank - rank));
  const height = known
    ? heights[known.slice] - (rank - known.rank) * DISC_DISTANCE_MM
    : heights.at(-1) + (LEVELS.length - 0.7 - rank) * DISC_DISTANCE_MM;
  return least([...heights.keys()], (slice) => Math.abs(heights[slice] - height));
}
