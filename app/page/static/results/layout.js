// Places the labelled boxes of a small graph. The same graph always gives the same picture.

const ROUNDS = 300;
const GAP = 8;

/** Edges on the shortest path between each two nodes. Separate parts count as a little further. */
function hops(n, edges) {
  const far = Array.from({ length: n }, (_, i) =>
    Array.from({ length: n }, (_, j) => (i === j ? 0 : Infinity)),
  );
  for (const [i, j] of edges) if (i !== j) far[i][j] = far[j][i] = 1;
  for (let k = 0; k < n; k++) {
    for (const row of far)
      for (let j = 0; j < n; j++) row[j] = Math.min(row[j], row[k] + far[k][j]);
  }
  const apart = Math.max(...far.flat().filter(Number.isFinite)) * 0.7 + 1;
  return far.map((row) => row.map((length) => (Number.isFinite(length) ? length : apart)));
}

/** Stress minimisation: pulls each two points towards their distance in the graph. */
function spread(distances) {
  const points = distances.map((_, at) => ({
    x: Math.sqrt(at) * Math.cos(2.4 * at),
    y: Math.sqrt(at) * Math.sin(2.4 * at),
  }));
  for (let round = 0; round < ROUNDS; round++) {
    const rate = 20 * 0.0002 ** (round / ROUNDS);
    points.forEach((p, i) =>
      points.slice(0, i).forEach((q, j) => {
        const [wanted, length] = [distances[i][j], Math.hypot(p.x - q.x, p.y - q.y) || 1e-6];
        const pull = (Math.min(rate / wanted ** 2, 1) * (length - wanted)) / length / 2;
        for (const axis of ["x", "y"]) {
          const step = pull * (p[axis] - q[axis]);
          p[axis] -= step;
          q[axis] += step;
        }
      }),
    );
  }
  return points;
}

/** The centres `{x, y}` of `boxes`, each `{x, y}` in size, inside an `area` of that form. */
export function layout(boxes, edges, area) {
  const points = spread(hops(boxes.length, edges));
  for (const axis of ["x", "y"]) {
    const values = points.map((point) => point[axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const room = Math.min(
      area[axis] - Math.max(...boxes.map((box) => box[axis])),
      300 * (high - low),
    );
    for (const point of points)
      point[axis] = area[axis] / 2 + (room * (point[axis] - (low + high) / 2)) / (high - low || 1);
  }
  for (let round = 0; round < ROUNDS; round++) {
    points.forEach((p, i) => {
      points.slice(0, i).forEach((q, j) => {
        const overlap = (axis) =>
          (boxes[i][axis] + boxes[j][axis]) / 2 + GAP - Math.abs(p[axis] - q[axis]);
        const axis = overlap("x") < overlap("y") ? "x" : "y";
        const push = (Math.max(overlap(axis), 0) / 2) * (p[axis] < q[axis] ? -1 : 1);
        p[axis] += push;
        q[axis] -= push;
      });
    });
    points.forEach((point, i) => {
      for (const axis of ["x", "y"]) {
        const edge = boxes[i][axis] / 2 + 1;
        point[axis] = Math.min(Math.max(point[axis], edge), area[axis] - edge);
      }
    });
  }
  return points;
}
