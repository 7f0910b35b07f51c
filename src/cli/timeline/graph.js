// A client's bandwidth along time: what the server sends it above a line, and what it sends below.

/** How much of a graph's height is above its line. */
const GRAPH_DOWN_PART = 0.62;

/** @type {(bytes: number, interval: number) => string} */
function rate(bytes, interval) {
  const perSecond = (bytes * 1e6) / interval;
  return perSecond < 1e4 ? `${Math.round(perSecond)} B/s` : `${Number((perSecond / 1e3).toPrecision(3))} kB/s`;
}

/**
 * Each direction is scaled to its highest bar in view, whose rate stands beside the graph.
 * @param {Scene} scene
 * @param {GraphRow} row
 */
function drawGraph({ pen, view, theme }, row) {
  const { interval, down, up } = row.bandwidth;
  const [first, end] = [Math.floor(view.start / interval), Math.ceil(view.end / interval) + 1];
  const [top, line] = [yOf(view, row), yOf(view, row) + Math.round(row.height * GRAPH_DOWN_PART)];
  const directions = [
    { name: "down", all: down, colour: theme.rep, reach: top + 3 - line },
    { name: "up", all: up, colour: theme.rpc, reach: top + row.height - 2 - line },
  ];
  for (const { name, all, colour, reach } of directions) {
    const inView = all.slice(first, end);
    const most = Math.max(...inView, 0);
    pen.globalAlpha = 0.6;
    for (const [index, bytes] of inView.entries()) {
      const [left, right] = [xOf(view, (first + index) * interval), xOf(view, (first + index + 1) * interval)];
      const height = Math.sign(reach) * Math.ceil((bytes / most) * Math.abs(reach));
      if (bytes > 0) fill(pen, colour, left, line, right - left > 4 ? right - left - 1 : right - left, height);
    }
    pen.globalAlpha = 1;
    const label = `peak ${name} ${rate(most, interval)}`;
    const [width, y] = [pen.measureText(label).width, reach < 0 ? top + 9 : top + row.height - 7];
    fill(pen, theme.paper, view.width - width - 10, y - 6, width + 6, 12);
    pen.fillStyle = colour;
    pen.fillText(label, view.width - width - 7, y);
  }
  fill(pen, theme.line, view.gutter, line - 0.5, view.width, 1);
}

/**
 * The details of the interval that has `time` in it.
 * @param {Trace} trace
 * @param {GraphRow} row
 * @param {number} time
 */
function describeGraph(trace, { machine, bandwidth: { interval, down, up } }, time) {
  const index = Math.floor(time / interval);
  const span = `${seconds(index * interval)} to ${seconds((index + 1) * interval)} s`;
  /** @type {(name: string, bytes: number) => HTMLElement} */
  const line = (name, bytes) =>
    element("section", "", element("b", "", name), element("code", "", `${bytes} bytes, ${rate(bytes, interval)}`));
  return [
    element("h2", "", `The link of ${trace.machines[machine].name} `, element("small", "", span)),
    line("down", down[index] ?? 0),
    line("up", up[index] ?? 0),
  ];
}
