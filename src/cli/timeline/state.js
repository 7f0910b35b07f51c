// The page's state, and the changes of it that the header, the pointer and the keys have in common.

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(canvas: HTMLCanvasElement) => CanvasRenderingContext2D} */
const penOf = (canvas) => /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/** The shortest stretch that can fill the plot. */
const ZOOM_SPAN_MIN = 2000;

/** @type {Trace} */
const trace = JSON.parse(byId("trace").textContent ?? "");
const actors = buildActors(trace);
const canvas = /** @type {HTMLCanvasElement} */ (byId("plot"));
const search = /** @type {HTMLInputElement} */ (byId("search"));
const [scroller, details] = [byId("scroller"), byId("details")];
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

const filter = emptyFilter();
const view = wholeRun({ start: 0, end: 0, scroll: 0, width: 0, height: 0, gutter: 0 }, trace);
const runEnd = view.end;
let layout = layOut(trace, actors, filter);
let theme = readTheme();

/** @type {Focus | null} What the details are about. */
let focused = null;
/** The focus has been selected by a click or a key, and so stays until another is. */
let isPinned = false;
/** @type {Row | null} The row that the arrow keys are in. */
let currentRow = null;
/** @type {number | null} Where the pointer is, while it is over the plot. */
let pointerX = null;
/** @type {[number, number] | null} The times that are being measured. */
let stretch = null;
let isDrawDue = false;

/** @param {boolean} isDark */
function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  theme = readTheme();
  for (const drawSample of samples) drawSample();
  requestDraw();
}

/** @param {Filter["grouping"]} grouping */
function setGrouping(grouping) {
  filter.grouping = grouping;
  scroller.scrollTop = 0;
  refilter();
}

/** @param {Group} group */
function toggleFold(group) {
  if (!filter.folded.delete(group)) filter.folded.add(group);
  refilter();
}

/** Goes back to the view in which the page opens. */
function resetView() {
  Object.assign(filter, { ...emptyFilter(), hiddenKinds: filter.hiddenKinds, hiddenMachines: filter.hiddenMachines });
  filter.hiddenKinds.clear();
  filter.hiddenMachines.clear();
  search.value = "";
  currentRow = null;
  scroller.scrollTop = 0;
  setFocus(null);
  showTimes(0, runEnd);
  refilter();
}

function refilter() {
  const shownKinds = presentKinds.filter((kind) => !filter.hiddenKinds.has(kind));
  filter.showsOnlyDifferences = shownKinds.join() === "differs";
  layout = layOut(trace, actors, filter);
  fitExtent();
  carrySelectionOver();
  showFilterInHeader();
  requestDraw();
}

function fitExtent() {
  byId("extent").style.height = `${Math.max(HEAD_HEIGHT + layout.height - scroller.clientHeight, 0)}px`;
}

/** @type {(start: number, end: number) => void} */
function showTimes(start, end) {
  const span = clamp(end - start, Math.min(ZOOM_SPAN_MIN, runEnd), runEnd);
  view.start = clamp(start, 0, runEnd - span);
  view.end = view.start + span;
  if (!isPinned) setFocus(null);
  requestDraw();
}

/** @type {(time: number, span: number) => void} */
function centreOn(time, span) {
  showTimes(time - span / 2, time + span / 2);
}

/**
 * Keeps one time where it is: that at `x`, or else the selected one, the pointer's or the middle.
 * @param {number} factor
 * @param {number} [x]
 */
function zoom(factor, x) {
  const selected = x === undefined && isPinned ? focused : null;
  if (selected) bringIntoView(selected.time);
  const place = x ?? pointerX;
  const time = selected?.time ?? (place === null ? (view.start + view.end) / 2 : timeAt(view, place));
  const allowed = Math.max(factor, Math.min(ZOOM_SPAN_MIN / (view.end - view.start), 1));
  showTimes(time - (time - view.start) * allowed, time + (view.end - time) * allowed);
}

/** @param {number} part Of the times shown. */
function pan(part) {
  const shift = (view.end - view.start) * part;
  showTimes(view.start + shift, view.end + shift);
}

/** @param {number} time */
function bringIntoView(time) {
  if (time < view.start || time > view.end) centreOn(time, view.end - view.start);
}

/** @param {Row} row */
function scrollToRow(row) {
  const [above, below] = [HEAD_HEIGHT - yOf(view, row), yOf(view, row) + row.height - view.height];
  if (above > 0 || below > 0) scroller.scrollTop = view.scroll + (above > 0 ? -above : Math.min(below, -above));
  view.scroll = scroller.scrollTop;
}

function requestDraw() {
  if (!isDrawDue) requestAnimationFrame(draw);
  isDrawDue = true;
}
