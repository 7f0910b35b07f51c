// What is selected, and its details: by the pointer, by the arrow keys, or as the next problem.
//
// Invariant: a selection outlasts zooming, panning and scrolling, and any filter that still shows it.

/** The time from which the arrow keys go on in a row that has no selected event. */
let currentTime = 0;
/** @type {Item | Failure | null} The problem that was last stepped to. */
let problem = null;
let isExpanded = false;
/** @type {{ x: number, y: number } | null} Where the pointer is that the details follow. */
let hoverPlace = null;

/** A problem is shown with no more than this around it. */
const PROBLEM_SPAN_MAX = 4e6;

/**
 * Shows the details of `focus`: beside the pointer, or if it is not given, pinned beside the event.
 * @param {Focus | null} focus
 * @param {{ x: number, y: number }} [pointer]
 */
function setFocus(focus, pointer) {
  isExpanded &&= focus === focused;
  const abridger = new Abridger(isExpanded);
  const parts = focus ? describeFocus(trace, focus, abridger, filter.hiddenKinds) : [];
  focused = focus;
  hoverPlace = pointer ?? null;
  isPinned = !pointer && parts.length > 0;
  if (abridger.isLong && isPinned) {
    const button = element("button", "", isExpanded ? "Show less" : "Show all");
    button.title = "E";
    button.onclick = toggleExpansion;
    parts.push(button);
  } else if (abridger.isLong) {
    parts.push(element("small", "", "Click for more"));
  }
  details.hidden = parts.length === 0;
  details.classList.toggle("pinned", isPinned);
  details.replaceChildren(...parts);
  placeDetails();
  requestDraw();
}

function toggleExpansion() {
  if (!isPinned) return;
  const hadFocus = details.contains(document.activeElement);
  isExpanded = !isExpanded;
  setFocus(focused);
  if (hadFocus) details.querySelector("button")?.focus();
}

function placeDetails() {
  if (details.hidden || !focused) return;
  const row = focused.row ?? focused.graph;
  const x = hoverPlace?.x ?? clamp(xOf(view, focused.time), view.gutter, view.width);
  const top = hoverPlace?.y ?? clamp(row ? yOf(view, row) : 0, HEAD_HEIGHT, view.height);
  const bottom = hoverPlace?.y ?? Math.min(top + (row?.height ?? 0) - 10, view.height);
  /** @type {(low: number, high: number, size: number, limit: number) => string} */
  const beside = (low, high, size, limit) => `${Math.max(high + size + 20 > limit ? low - size - 14 : high + 14, 4)}px`;
  details.style.left = beside(x, x, details.offsetWidth, innerWidth);
  details.style.top = beside(scroller.offsetTop + top, scroller.offsetTop + bottom, details.offsetHeight, innerHeight);
}

/** @param {Focus} focus */
function select(focus) {
  currentRow = focus.row ?? focus.graph ?? currentRow;
  currentTime = focus.time;
  setFocus(focus);
}

/** @type {(row: LaneRow, items: Item[]) => Focus} */
const focusOn = (row, items) => ({
  time: items[0].start,
  row,
  track: row.tracks.find(({ spans }) => spans.includes(items[0])),
  items,
  more: 0,
});

/** Finds the current row and the selection in a new layout, where they are still shown. */
function carrySelectionOver() {
  /** @type {(row: Row) => unknown} */
  const subject = (row) => ("lane" in row ? row.lane : "group" in row ? row.group : row.bandwidth);
  /** @type {(old: Row | null | undefined) => Row | null} */
  const successor = (old) => (old && layout.rows.find((row) => subject(row) === subject(old))) ?? null;
  currentRow = successor(currentRow);
  if (!isPinned || !focused) return setFocus(null);
  if (focused.failure) return;
  const row = successor(focused.row ?? focused.graph);
  const items = focused.items.filter((item) => row && "lane" in row && row.items.includes(item));
  if (row && "bandwidth" in row) setFocus({ ...focused, graph: row });
  else setFocus(row && "lane" in row && items.length > 0 ? focusOn(row, items) : null);
}

/** @param {number} count How many rows to go down. */
function stepToRow(count) {
  const index = currentRow ? layout.rows.indexOf(currentRow) + count : layout.rows.indexOf(rowsInView(layout, view)[0]);
  currentRow = layout.rows[clamp(index, 0, layout.rows.length - 1)] ?? null;
  if (currentRow) scrollToRow(currentRow);
  setFocus(null);
}

/**
 * Selects a later or an earlier event of the current row. On a heading it unfolds or folds instead.
 * @param {number} count
 */
function stepInRow(count) {
  const row = (currentRow ??= rowsInView(layout, view).find((row) => "lane" in row) ?? null);
  if (!row) return;
  if ("group" in row) {
    if (filter.folded.has(row.group) === count > 0) toggleFold(row.group);
    return;
  }
  if ("bandwidth" in row) {
    const step = focused?.graph === row || !Number.isFinite(count) ? count * row.bandwidth.interval : 0;
    select({ time: clamp(currentTime + step, 0, runEnd), graph: row, items: [], more: 0 });
  } else {
    const selected = isPinned && focused?.row === row ? row.items.indexOf(focused.items[0]) : -1;
    const following = firstWhere(row.items, (item) => item.start >= currentTime);
    const index = selected >= 0 ? selected + count : following + (count > 0 ? count - 1 : count);
    select(focusOn(row, [row.items[clamp(index, 0, row.items.length - 1)]]));
  }
  scrollToRow(row);
  bringIntoView(currentTime);
}

/** Folds a heading, opens an event's details, or moves the keyboard's focus into those. */
function openCurrentRow() {
  if (isPinned) (details.querySelector("button") ?? details).focus();
  else if (currentRow && "group" in currentRow) toggleFold(currentRow.group);
  else stepInRow(1);
}

/**
 * A failure that has no time comes last.
 * @type {(problem: Item | Failure) => number}
 */
const timeOfProblem = (problem) => ("lane" in problem ? problem.start : Math.min(problem.time ?? runEnd, runEnd));

const allProblems = () => [...layout.problems, ...trace.failures].sort((a, b) => timeOfProblem(a) - timeOfProblem(b));

/** @param {1 | -1} direction */
function stepToProblem(direction) {
  const all = allProblems();
  const last = problem ? all.indexOf(problem) : -1;
  const isInView = problem && timeOfProblem(problem) >= view.start && timeOfProblem(problem) <= view.end;
  const firstInView = firstWhere(all, (other) => timeOfProblem(other) >= view.start);
  const index = last >= 0 && isInView ? last + direction : firstInView + Math.min(direction, 0);
  const next = all.at(index % all.length);
  if (next) return showProblem(next);
  const isFiltered = filter.text.trim() !== "" || filter.hiddenKinds.size + filter.hiddenMachines.size > 0;
  byId("problem-status").textContent = isFiltered ? "No problems pass the filters" : "No problems in this run";
}

/** @param {Item | Failure} shown */
function showProblem(shown) {
  const time = timeOfProblem((problem = shown));
  centreOn(time, Math.min(view.end - view.start, PROBLEM_SPAN_MAX));
  if ("lane" in shown) {
    const { actor, machine } = shown.lane;
    if (!layout.rowOf.has(shown.lane)) toggleFold(filter.grouping === "actor" ? actor : trace.machines[machine]);
    const row = /** @type {LaneRow} */ (layout.rowOf.get(shown.lane));
    scrollToRow(row);
    select(focusOn(row, [shown]));
  } else {
    select({ time, failure: shown, items: [], more: 0 });
  }
  const all = allProblems();
  byId("problem-status").textContent = `${all.indexOf(shown) + 1} of ${all.length}`;
}
