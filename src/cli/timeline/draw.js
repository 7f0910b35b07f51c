// Draws the rows and the times that are in view.
//
// Invariant: the work depends on the size of the window, not on the number of events. After each
// shape, a binary search skips whatever would land on the same few pixels.

/**
 * @typedef {object} View
 * @property {number} start The times at the plot's left and right edges.
 * @property {number} end
 * @property {number} scroll
 * @property {number} width Of the whole canvas.
 * @property {number} height
 * @property {number} gutter The width of the names.
 *
 * @typedef {object} Scene
 * @property {CanvasRenderingContext2D} pen
 * @property {Trace} trace
 * @property {Layout} layout
 * @property {View} view
 * @property {Theme} theme
 *
 * @typedef {ReturnType<typeof readTheme>} Theme
 */

const OVERVIEW_HEIGHT = 18;
const HEAD_HEIGHT = OVERVIEW_HEIGHT + 22;

/** The room beside the times shown, so that a mark at either end is whole. */
const MARGIN = 12;

/** The least room, in pixels, between the starts of two shapes. */
const [SPAN_PITCH, MARK_PITCH, ARROW_PITCH] = [3, 9, 16];

/** Of the lanes out of view, so many have their arrows drawn from those in view. */
const FAR_LANES_MAX = 32;

/** Red is left for what is wrong. */
const HUES = [212, 150, 38, 268, 186, 88, 300, 58, 236, 18];

/** Of marks in one place, the kind that comes first here is drawn. */
const MARK_RANKS = [
  "destroy",
  "join",
  "leave",
  "spawn",
  "rpc",
  "event",
  "log",
  "predict",
  "why",
  "rep",
  "state",
  "anim",
  "sound",
  "draw",
  "stop",
];

/** @type {(mark: Item) => number} */
const rankOf = (mark) => (wasSentAgain(mark) ? -1 : MARK_RANKS.indexOf(mark.kind));

function readTheme() {
  const style = getComputedStyle(document.body);
  /** @param {string} name */
  const colour = (name) => style.getPropertyValue(`--${name}`);
  return {
    isDark: document.documentElement.dataset.theme === "dark",
    font: `11px ${style.fontFamily}`,
    paper: colour("paper"),
    panel: colour("panel"),
    line: colour("line"),
    grid: colour("grid"),
    ink: colour("ink"),
    dim: colour("dim"),
    life: colour("life"),
    rep: colour("rep"),
    rpc: colour("rpc"),
    good: colour("good"),
    warn: colour("warn"),
    bad: colour("bad"),
    differs: colour("differs"),
  };
}

/** @type {Map<string, number>} A name has one hue on every machine. */
const hues = new Map();

/** @param {string} name */
function hueOf(name) {
  return entry(hues, name, () => HUES[hues.size % HUES.length]);
}

/** @type {(view: View) => number} */
const plotWidth = (view) => Math.max(view.width - view.gutter - 2 * MARGIN, 1);

/** @type {(view: View, time: number) => number} */
const xOf = (view, time) => view.gutter + MARGIN + ((time - view.start) / (view.end - view.start)) * plotWidth(view);

/** @type {(view: View, x: number) => number} */
const timeAt = (view, x) => view.start + ((x - view.gutter - MARGIN) / plotWidth(view)) * (view.end - view.start);

/** @type {(view: View, row: { top: number }) => number} */
const yOf = (view, row) => HEAD_HEIGHT + row.top - view.scroll;

/**
 * @param {Layout} layout
 * @param {View} view
 */
function rowsInView({ rows }, view) {
  const first = firstWhere(rows, (row) => row.top + row.height > view.scroll);
  const end = firstWhere(rows, (row) => yOf(view, row) >= view.height);
  return rows.slice(first, end);
}

/**
 * @param {Scene} scene
 * @param {Focus | null} focus
 * @param {[number, number] | null} stretch The times that are being measured.
 */
function drawScene(scene, focus, stretch) {
  const { pen, view, theme, layout } = scene;
  const rows = rowsInView(layout, view);
  const laneRows = rows.filter((row) => "lane" in row);
  pen.font = theme.font;
  pen.textBaseline = "middle";
  fill(pen, theme.paper, 0, 0, view.width, view.height);
  const ticks = tickTimes(view);
  for (const time of ticks.times) fill(pen, theme.grid, Math.round(xOf(view, time)), 0, 1, view.height);
  for (const row of rows) {
    if ("group" in row) fill(pen, theme.panel, 0, yOf(view, row), view.width, row.height);
    fill(pen, "group" in row ? theme.line : theme.grid, 0, yOf(view, row), view.width, 1);
  }

  pen.save();
  pen.beginPath();
  pen.rect(view.gutter, HEAD_HEIGHT, view.width, view.height);
  pen.clip();
  for (const row of laneRows) {
    const top = yOf(view, row);
    eachSpan(view, row.lane.lives, (_, left, right) => {
      fill(pen, theme.life, left, top + MARKS_MIDDLE - 0.5, right - left, 1);
    });
    for (const track of row.tracks) {
      eachSpan(view, track.spans, (span, left, right) => {
        drawSpan(pen, theme, span, left, top + track.top, right - left, track.height);
      });
    }
  }
  for (const row of rows) if ("bandwidth" in row) drawGraph(scene, row);
  drawArrows(scene, laneRows);
  for (const row of laneRows) drawMarks(scene, row);
  if (focus) drawFocus(scene, focus);
  pen.restore();

  drawHead(scene, ticks);
  drawFailures(scene);
  if (stretch) drawStretch(scene, stretch);
  else if (focus && !focus.failure) drawFlag(scene, xOf(view, focus.time), `${seconds(focus.time)} s`, theme.ink);
  fill(pen, theme.line, view.gutter - 1, 0, 1, view.height);
}

/** @type {(pen: CanvasRenderingContext2D, colour: string, x: number, y: number, width: number, height: number) => void} */
function fill(pen, colour, x, y, width, height) {
  pen.fillStyle = colour;
  pen.fillRect(x, y, width, height);
}

/**
 * Visits the spans in view, with their edges. One that is too thin to see stands for its neighbours.
 * @param {View} view
 * @param {Item[]} spans
 * @param {(span: Item, left: number, right: number) => void} visit
 */
function eachSpan(view, spans, visit) {
  /** @type {(x: number, low: number) => number} */
  const lastBefore = (x, low) => {
    const time = timeAt(view, x);
    return Math.max(firstWhere(spans, (span) => span.start > time, low) - 1, low);
  };
  for (let index = lastBefore(view.gutter, 0), reached = view.gutter - 4; index < spans.length;) {
    const span = spans[index];
    const left = Math.max(xOf(view, span.start), reached);
    const right = Math.min(xOf(view, Math.min(span.end, spans[index + 1]?.start ?? Infinity)), view.width + 4);
    if (left > view.width) return;
    if (right > reached || xOf(view, span.start) >= reached) {
      reached = Math.max(right, left + SPAN_PITCH);
      visit(span, left, reached);
    }
    index = lastBefore(reached, index + 1);
  }
}

/**
 * Visits the marks between two places, as runs that start at least `pitch` apart.
 * @param {View} view
 * @param {Item[]} marks
 * @param {number} pitch
 * @param {number} right
 * @param {(first: number, end: number, x: number) => void} visit
 */
function eachRun(view, marks, pitch, right, visit) {
  const earliest = timeAt(view, view.gutter - pitch);
  for (let first = firstWhere(marks, (mark) => mark.start >= earliest); first < marks.length;) {
    const x = xOf(view, marks[first].start);
    if (x > right) return;
    const next = timeAt(view, x + pitch);
    const end = firstWhere(marks, (mark) => mark.start >= next, first + 1);
    visit(first, end, x);
    first = end;
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Theme} theme
 * @param {Pick<Item, "kind" | "text" | "note">} span
 * @param {number} x
 * @param {number} y
 * @param {number} width
 * @param {number} height
 */
function drawSpan(pen, theme, { kind, text, note }, x, y, width, height) {
  if (kind === "differs") return fill(pen, theme.differs, x, y + 1, width, height - 1);
  const isNamed = kind === "state" || kind === "anim";
  const answer = note === "accepted" ? theme.good : note === "rejected" ? theme.bad : theme.dim;
  const edge = isNamed ? `hsl(${hueOf(text)} 55% ${theme.isDark ? 58 : 42}%)` : kind === "sound" ? theme.dim : answer;
  const solid = isNamed ? `hsl(${hueOf(text)} ${theme.isDark ? "42% 33%" : "66% 80%"})` : edge;
  if (width < 6) return fill(pen, solid, x, y + 1, width - 0.5, height - 2);
  if (height <= THIN_TRACK_HEIGHT) return fill(pen, solid, x, y + 1, width - 2.5, height - 1);
  pen.beginPath();
  if (kind === "state") {
    pen.roundRect(x, y, width - 1, height, 2);
    pen.fillStyle = solid;
    pen.fill();
  } else {
    pen.roundRect(x + 0.5, y + 1.5, width - 2, height - 2, kind === "anim" ? 8 : 2);
    pen.fillStyle = pen.strokeStyle = edge;
    pen.globalAlpha = kind === "sound" ? 0.1 : 0.17;
    pen.fill();
    pen.globalAlpha = kind === "sound" ? 0.5 : 1;
    pen.stroke();
    pen.globalAlpha = 1;
  }
  const label = kind === "predict" ? note : kind === "sound" ? `♪ ${text}` : text;
  pen.fillStyle = theme.ink;
  pen.fillText(fitted(pen, label, width - 12), x + 7, y + height / 2 + 1);
}

/**
 * As much of a text as fits in a width.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} whole
 * @param {number} room
 */
function fitted(pen, whole, room) {
  if (room < 18) return "";
  const text = whole.slice(0, room / 3);
  const width = pen.measureText(text).width;
  if (width <= room && text === whole) return text;
  let length = Math.floor((text.length * (room - 10)) / Math.max(width, room));
  while (length > 2 && pen.measureText(`${text.slice(0, length)}…`).width > room) length = Math.floor(length * 0.9);
  return length > 2 ? `${text.slice(0, length)}…` : "";
}

/**
 * @param {Scene} scene
 * @param {LaneRow} row
 */
function drawMarks({ pen, view, theme }, row) {
  const y = yOf(view, row) + MARKS_MIDDLE;
  /** @type {{ mark: Item, x: number, count: number }[]} */
  const shown = [];
  // Alerts are in runs of their own and drawn last, so that no other mark can hide one.
  for (const marks of [row.marks, row.alerts]) {
    eachRun(view, marks, MARK_PITCH, view.width + MARK_PITCH, (first, end, x) => {
      const mark = marks
        .slice(first, Math.min(end, first + 8))
        .reduce((a, b) => (rankOf(b) < rankOf(a) ? b : a));
      if (marks === row.alerts || ["log", "why", "draw"].includes(mark.kind)) fill(pen, theme.paper, x - 5, y - 5, 10, 10);
      drawGlyph(pen, theme, mark, x, y);
      shown.push({ mark, x, count: end - first });
    });
  }
  shown.sort((a, b) => a.x - b.x);
  shown.forEach(({ mark, x, count }, index) => {
    if (mark.kind === "spawn" || mark.kind === "destroy" || mark.kind === "stop") return;
    const room = Math.min((shown[index + 1]?.x ?? view.width) - x - 18, 320);
    const more = count > 1 ? ` +${count - 1}` : "";
    const aside = QUIET_KINDS.has(mark.kind) ? ` ${mark.kind}s` : wasSentAgain(mark) ? ", sent again" : "";
    const text = mark.text + aside;
    const label = fitted(pen, text, room - more.length * 6);
    if (label === "") return;
    fill(pen, theme.paper, x + 7, y - 2, pen.measureText(label + more).width + 5, 4);
    pen.fillStyle = mark.kind === "warn" ? theme.warn : isAlert(mark) ? theme.bad : theme.dim;
    pen.fillText(label + more, x + 9, y + 0.5);
  });
}

/** @type {Record<string, [colour: "ink" | "dim" | "rep" | "rpc" | "good" | "warn" | "bad", outline: string]>} */
const GLYPH_SHAPES = {
  spawn: ["dim", "M-3-4.5 4 0-3 4.5Z"],
  destroy: ["dim", "M-1.5-5h3v10h-3Z"],
  join: ["good", "M0-5 5 0H2V5H-2V0H-5Z"],
  leave: ["dim", "M0 5 5 0H2V-5H-2V0H-5Z"],
  log: ["ink", "M-4-4h8v1.6h-8Zm0 3.2h8v1.6h-8Zm0 3.2h5v1.6h-5Z"],
  draw: ["dim", "M-4-4h8v1.8H.9V4H-.9V-2.2H-4Z"],
  event: ["good", "M0-5.5 5 0 0 5.5-5 0Z"],
  rep: ["rep", "M-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0-6.4 0"],
  resent: ["warn", "M-5.5 0a5.5 5.5 0 1 0 11 0a5.5 5.5 0 1 0-11 0M-4 0a4 4 0 1 1 8 0a4 4 0 1 1-8 0M-2-2v4h4v-4Z"],
  why: ["ink", "M-3.6-2a3.6 3.6 0 1 1 4.5 3.4V2.4H-.9V0A2 2 0 1 0-1.9-2ZM-1 3.4h2v2h-2Z"],
  stop: ["dim", "M-2.5-2.5h5v5h-5Z"],
  rpc: ["rpc", "M-3.5-3.5h7v7h-7Z"],
  warn: ["warn", "M0-7 7 6H-7ZM-.8-2.5V2H.8V-2.5ZM-.8 3V4.6H.8V3Z"],
  reject: ["bad", "M-6-4-4-6 0-2 4-6 6-4 2 0 6 4 4 6 0 2-4 6-6 4-2 0Z"],
  accept: ["good", "M-5 0-3.5-1.5-1.5 1 4-5 5.5-3.5-1.5 4.5Z"],
  instant: ["dim", "M-1-3h2v6h-2Z"],
};

/** @type {Map<string, Path2D>} */
const glyphPaths = new Map();

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Theme} theme
 * @param {Pick<Item, "kind" | "text" | "event">} mark
 * @param {number} x
 * @param {number} y
 */
function drawGlyph(pen, theme, { kind, text, event }, x, y) {
  const shape = kind === "predict" ? text : wasSentAgain({ kind, event }) ? "resent" : kind;
  const [colour, outline] = GLYPH_SHAPES[shape] ?? GLYPH_SHAPES.instant;
  pen.fillStyle = kind === "warn" && event[IS_FATAL] ? theme.bad : theme[colour];
  pen.translate(x, y);
  pen.fill(entry(glyphPaths, outline, () => new Path2D(outline)));
  pen.translate(-x, -y);
}

/**
 * Draws the arrows to the lanes in view, and from them to their actors' other lanes.
 * @param {Scene} scene
 * @param {LaneRow[]} inView
 */
function drawArrows(scene, inView) {
  const { view, layout } = scene;
  const receivers = new Set(inView);
  for (const { lane } of inView) {
    for (const other of lane.actor.lanes.values()) {
      if (receivers.size >= inView.length + FAR_LANES_MAX) break;
      const row = layout.rowOf.get(other);
      if (row && (lane.machine === 0 || other.machine === 0)) receivers.add(row);
    }
  }
  for (const row of receivers) {
    const right = xOf(view, view.end + row.transitMax);
    for (const arrows of row.arrows) {
      /** @type {Item[]} */
      const shown = [];
      eachRun(view, arrows, ARROW_PITCH, view.width, (first) => shown.push(arrows[first]));
      // Those still on their way at the right edge may land very many pixels beyond it.
      eachRun(view, arrows, (ARROW_PITCH * right) / view.width, right, (first, _, x) => {
        if (x > view.width && arrows[first].event[SENT] <= view.end) shown.push(arrows[first]);
      });
      // A steady stream is faint, or it would hide the lanes that it crosses.
      scene.pen.globalAlpha = Math.max((inView.includes(row) ? 0.75 : 0.4) - shown.length / 50, 0.18);
      for (const arrow of shown) drawArrow(scene, arrow);
    }
  }
  scene.pen.globalAlpha = 1;
}

/**
 * @param {Scene} scene
 * @param {Item} item
 */
function drawArrow({ pen, view, theme, layout }, { kind, lane, event, start }) {
  const source = lane.actor.lanes.get(event[SENDER]);
  const [from, to] = [source && layout.rowOf.get(source), layout.rowOf.get(lane)];
  if (!to) return;
  const [x0, x1, y1] = [xOf(view, event[SENT]), xOf(view, start), yOf(view, to) + MARKS_MIDDLE];
  // If the sender's lane is not shown, it comes in from the top of the receiver's.
  const y0 = from ? yOf(view, from) + MARKS_MIDDLE : y1 - 9;
  const length = Math.hypot(x1 - x0, y1 - y0);
  const [dx, dy] = [(x1 - x0) / length, (y1 - y0) / length];
  pen.fillStyle = pen.strokeStyle = kind === "rpc" ? theme.rpc : theme.rep;
  pen.beginPath();
  // The arrow of a value that was sent again is dashed, and begins at the first attempt.
  const isResent = wasSentAgain({ kind, event });
  if (isResent) pen.setLineDash([3, 3]);
  pen.moveTo(isResent ? Math.max(xOf(view, event[FIRST_SENT]), 0) : x0, y0);
  pen.lineTo(x0, y0);
  pen.lineTo(x1 - 9 * dx, y1 - 9 * dy);
  pen.stroke();
  if (isResent) pen.setLineDash([]);
  pen.beginPath();
  pen.moveTo(x1 - 4 * dx, y1 - 4 * dy);
  pen.lineTo(x1 - 11 * dx - 3 * dy, y1 - 11 * dy + 3 * dx);
  pen.lineTo(x1 - 11 * dx + 3 * dy, y1 - 11 * dy - 3 * dx);
  pen.rect(x0 - 1.5, y0 - 1.5, 3, 3);
  pen.fill();
}

/**
 * @param {Scene} scene
 * @param {Focus} focus
 */
function drawFocus(scene, { time, items, row, track }) {
  const { pen, view, theme } = scene;
  pen.globalAlpha = 0.45;
  fill(pen, theme.ink, Math.round(xOf(view, time)), 0, 1, view.height);
  pen.globalAlpha = 1;
  if (!row || items.length === 0) return;
  pen.lineWidth = 2;
  items.filter(hasOrigin).forEach((item) => drawArrow(scene, item));
  const [left, right] = [Math.max(xOf(view, items[0].start), 0), Math.min(xOf(view, items[0].end), view.width + 4)];
  pen.lineWidth = 1.5;
  pen.strokeStyle = theme.ink;
  pen.beginPath();
  if (track) pen.roundRect(left, yOf(view, row) + track.top, Math.max(right - left, SPAN_PITCH), track.height, 3);
  else pen.arc(left, yOf(view, row) + MARKS_MIDDLE, 8.5, 0, 2 * Math.PI);
  pen.stroke();
}

/**
 * Round times in view, with room for their labels, and the decimals that they need.
 * @param {View} view
 */
function tickTimes(view) {
  const least = ((view.end - view.start) / plotWidth(view)) * 70;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
  const times = [];
  for (let count = Math.ceil(view.start / step); count * step <= view.end; count++) times.push(count * step);
  return { times, decimals: Math.max(0, 6 - Math.floor(Math.log10(step) + 1e-9)) };
}

/**
 * The overview of the whole run, and the ruler.
 * @param {Scene} scene
 * @param {ReturnType<typeof tickTimes>} ticks
 */
function drawHead({ pen, view, theme, layout, trace }, ticks) {
  fill(pen, theme.paper, 0, 0, view.width, HEAD_HEIGHT);
  fill(pen, theme.line, 0, HEAD_HEIGHT, view.width, 1);
  const whole = wholeRun(view, trace);
  const [most, partWidth] = [Math.max(...layout.density, 1), plotWidth(view) / DENSITY_PARTS];
  layout.density.forEach((count, part) => {
    const height = Math.ceil(Math.sqrt(count / most) * (OVERVIEW_HEIGHT - 4));
    if (count > 0) fill(pen, theme.life, xOf(whole, 0) + part * partWidth, OVERVIEW_HEIGHT - height, partWidth, height);
  });
  eachRun(whole, layout.problems, 4, view.width, (first, _, x) => {
    const { kind } = layout.problems[first];
    fill(pen, kind === "differs" ? theme.differs : kind === "warn" ? theme.warn : theme.bad, x - 1, 1, 3, 5);
  });
  const [left, right] = [xOf(whole, view.start), xOf(whole, view.end)];
  pen.globalAlpha = 0.12;
  fill(pen, theme.rep, left, 0, right - left, OVERVIEW_HEIGHT);
  pen.globalAlpha = 1;
  for (const x of [left, right]) fill(pen, theme.rep, x - 0.5, 0, 1, OVERVIEW_HEIGHT);

  for (const time of ticks.times) {
    const [x, label] = [Math.round(xOf(view, time)), `${seconds(time, ticks.decimals)} s`];
    fill(pen, theme.dim, x, HEAD_HEIGHT - 5, 1, 5);
    const width = pen.measureText(label).width;
    pen.fillText(label, clamp(x - width / 2, view.gutter + 2, view.width - width - 2), HEAD_HEIGHT - 12);
  }
}

/** @type {(view: View, trace: Trace) => View} */
const wholeRun = (view, trace) => ({ ...view, start: 0, end: trace.end || 1e6 });

/** @param {Trace} trace */
function failuresByTime({ failures }) {
  /** @type {Map<number, Failure[]>} */
  const byTime = new Map();
  for (const failure of failures) if (failure.time !== null) entry(byTime, failure.time, () => []).push(failure);
  return byTime;
}

/** @param {Scene} scene */
function drawFailures(scene) {
  const { pen, view, theme, trace } = scene;
  for (const [time, failures] of failuresByTime(trace)) {
    if (time < view.start || time > view.end) continue;
    const [{ machine }] = failures;
    const where = failures.length === 1 && machine !== null ? ` on ${trace.machines[machine].name}` : "";
    fill(pen, theme.bad, xOf(view, time) - 0.75, HEAD_HEIGHT - 4, 1.5, view.height);
    drawFlag(scene, xOf(view, time), `failed${where}`, theme.bad);
  }
}

/**
 * @param {Scene} scene
 * @param {[number, number]} stretch
 */
function drawStretch(scene, [from, to]) {
  const { pen, view, theme } = scene;
  pen.globalAlpha = 0.15;
  fill(pen, theme.rep, xOf(view, from), HEAD_HEIGHT, xOf(view, to) - xOf(view, from), view.height);
  pen.globalAlpha = 1;
  drawFlag(scene, xOf(view, (from + to) / 2), duration(Math.abs(to - from)), theme.rep);
}

/** @type {(scene: Scene, x: number, text: string, colour: string) => void} */
function drawFlag({ pen, view, theme }, x, text, colour) {
  if (x < view.gutter || x > view.width) return;
  const width = pen.measureText(text).width + 10;
  const left = clamp(x - width / 2, view.gutter, view.width - width);
  fill(pen, colour, left, HEAD_HEIGHT - 20, width, 16);
  pen.fillStyle = theme.paper;
  pen.fillText(text, left + 5, HEAD_HEIGHT - 11.5);
}

/** @type {(value: number, low: number, high: number) => number} */
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

/** @type {(time: number, decimals?: number) => string} */
const seconds = (time, decimals = 3) => (time / 1e6).toFixed(decimals);

/** @type {(time: number) => string} */
const duration = (time) => (time < 1e6 ? `${Number((time / 1e3).toFixed(1))} ms` : `${Number(seconds(time))} s`);
