// The page's state, its controls, and the pointer and the keyboard.

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(canvas: HTMLCanvasElement) => CanvasRenderingContext2D} */
const penOf = (canvas) => /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/** The shortest stretch that can fill the plot. */
const ZOOM_SPAN_MIN = 2000;

/** As on the terminal: the server has the first, and clients have the others in turn. */
const MACHINE_HUES = [188, 135, 305, 225, 45, 10];

/** @type {Trace} */
const trace = JSON.parse(byId("trace").textContent ?? "");
const actors = buildActors(trace);
const canvas = /** @type {HTMLCanvasElement} */ (byId("plot"));
const search = /** @type {HTMLInputElement} */ (byId("search"));
const [scroller, details] = [byId("scroller"), byId("details")];
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

/** @type {Filter} */
const filter = { text: "", hiddenKinds: new Set(), hiddenMachines: new Set(), grouping: "actor", folded: new Set() };
const view = wholeRun({ start: 0, end: 0, scroll: 0, width: 0, height: 0, gutter: 0 }, trace);
const runEnd = view.end;
let layout = layOut(trace, actors, filter);
let theme = readTheme();

/** @type {Focus | null} */
let focused = null;
let isPinned = false;
/** @type {number | null} Where the pointer is, while it is over the plot. */
let pointerX = null;
/** @type {Item | Failure | null} The problem that was last stepped to. */
let problem = null;
/** @type {[number, number] | null} */
let stretch = null;
/** @type {(() => void)[]} They redraw the legend's samples. */
const samples = [];
let isDrawDue = false;
let labelled = { layout, scroll: -1, height: 0 };

function start() {
  document.title = `${trace.title} · uscript timeline`;
  byId("title").textContent = trace.title;
  byId("summary").textContent = `${counted(trace.events.length, "event")}, seed ${trace.seed}`;
  byId("shortfall").hidden = trace.shortfall === null;
  byId("shortfall").textContent = trace.shortfall;
  listFailures();
  addLegend();
  addMachines();
  listenToControls();
  listenToPointer();
  addEventListener("keydown", handleKey);
  setTheme(systemIsDark.matches);
  showLayout();
  new ResizeObserver(draw).observe(scroller);
  scroller.focus();
}

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function listFailures() {
  const unlisted = trace.failureCount > trace.failures.length ? `, of which the first ${trace.failures.length}` : "";
  byId("failures").hidden = trace.failureCount === 0;
  byId("failure-count").textContent = counted(trace.failureCount, "failure") + unlisted;
  for (const failure of trace.failures) {
    const source = element("pre", "", `${failure.place}: ${failure.source}\n${failure.help}`.trim());
    const item = element("li", "", failure.message, source);
    if (failure.time !== null && failure.time <= runEnd) {
      const button = element("button", "", "Show");
      button.onclick = () => showProblem(failure);
      item.prepend(button);
    }
    byId("failure-list").append(item);
  }
}

/** The legend has the kinds that the run has, and each entry is that kind's filter. */
function addLegend() {
  const counts = new Map([...trace.kinds, "differs"].map((kind) => [kind, 0]));
  for (const actor of actors) {
    for (const lane of actor.lanes.values()) {
      for (const { kind, text } of lane.items) {
        counts.set(kind, (counts.get(kind) ?? 0) + 1);
        // Dealt out now, so that colours do not depend on what is drawn first.
        if (kind === "state" || kind === "anim") hueOf(text);
      }
    }
  }
  const present = [...counts].filter(([, count]) => count > 0);
  const chips = present.map(([kind, count]) => {
    const sample = element("canvas", "");
    samples.push(() => drawSample(sample, kind));
    const name = kind === "differs" ? "differs from server" : kind;
    return { key: kind, parts: [sample, `${name} `, element("small", "", count.toLocaleString("en"))] };
  });
  addChips(byId("kinds"), filter.hiddenKinds, chips);
}

/**
 * @param {HTMLCanvasElement} sample
 * @param {string} kind
 */
function drawSample(sample, kind) {
  const pen = penOf(sample);
  [sample.width, sample.height] = [Math.round(18 * devicePixelRatio), Math.round(14 * devicePixelRatio)];
  pen.scale(devicePixelRatio, devicePixelRatio);
  const item = { kind, text: hues.keys().next().value ?? "", note: "", event: [] };
  if (kind === "differs") {
    drawSpan(pen, theme, item, 0, 5, 18, DIFFERS_HEIGHT);
  } else if (kind === "predict") {
    pen.scale(0.7, 0.7);
    ["accept", "reject"].forEach((text, index) => drawGlyph(pen, theme, { ...item, text }, 6 + 13 * index, 10));
  } else if (TRACKS.some((track) => track.kind === kind)) {
    drawSpan(pen, theme, item, 0, 1, 18, 12);
  } else {
    drawGlyph(pen, theme, item, 9, 7);
  }
}

function addMachines() {
  const chips = trace.machines.map(({ name, link }, key) => ({
    key,
    parts: [machineDot(key), `${name} `, ...(link ? [element("small", "", link)] : [])],
  }));
  addChips(byId("machines"), filter.hiddenMachines, chips);
}

/** @param {number} machine */
function machineDot(machine) {
  const dot = element("i", "dot");
  const hue = MACHINE_HUES[machine === 0 ? 0 : 1 + ((machine - 1) % (MACHINE_HUES.length - 1))];
  dot.style.setProperty("--hue", String(hue));
  return dot;
}

/**
 * Adds buttons that each hide or show one key, or with Shift all the others.
 * @template Key
 * @param {HTMLElement} parent
 * @param {Set<Key>} hidden
 * @param {{ key: Key, parts: (Node | string)[] }[]} chips
 */
function addChips(parent, hidden, chips) {
  const buttons = chips.map(({ parts }) => element("button", "", ...parts));
  const mark = () => buttons.forEach((button, index) => (button.ariaPressed = String(!hidden.has(chips[index].key))));
  chips.forEach(({ key }, index) => {
    buttons[index].title = "Click to hide or show. Shift+click to show alone";
    buttons[index].onclick = (event) => {
      if (event.shiftKey) {
        const wasAlone = hidden.size === chips.length - 1 && !hidden.has(key);
        hidden.clear();
        for (const other of wasAlone ? [] : chips) if (other.key !== key) hidden.add(other.key);
      } else if (!hidden.delete(key)) {
        hidden.add(key);
      }
      mark();
      refilter();
    };
  });
  mark();
  parent.append(...buttons);
}

function listenToControls() {
  byId("by-actor").onclick = () => setGrouping("actor");
  byId("by-machine").onclick = () => setGrouping("machine");
  byId("zoom-in").onclick = () => zoom(1 / 2);
  byId("zoom-out").onclick = () => zoom(2);
  byId("fit").onclick = () => showTimes(0, runEnd);
  byId("next").onclick = () => stepToProblem(1);
  byId("theme").onclick = () => setTheme(!theme.isDark);
  systemIsDark.onchange = () => setTheme(systemIsDark.matches);
  search.oninput = () => {
    filter.text = search.value;
    refilter();
  };
  scroller.onscroll = () => {
    if (scroller.scrollTop !== view.scroll) setFocus(null);
  };
}

function listenToPointer() {
  /** @type {{ x: number, y: number, view: View, mode: "pan" | "overview" | "measure", hasMoved: boolean } | null} */
  let drag = null;
  /** @param {number} x */
  const centreOverview = (x) => centreOn(timeAt(wholeRun(view, trace), x), view.end - view.start);

  canvas.onpointerdown = ({ button, offsetX: x, offsetY: y, shiftKey, pointerId }) => {
    if (button !== 0 || x < view.gutter) return;
    const mode = y < OVERVIEW_HEIGHT ? "overview" : shiftKey ? "measure" : "pan";
    drag = { x, y, view: { ...view }, mode, hasMoved: false };
    canvas.setPointerCapture(pointerId);
    if (mode === "overview") centreOverview(x);
  };
  canvas.onpointermove = ({ offsetX: x, offsetY: y }) => {
    pointerX = x < view.gutter ? null : x;
    if (!drag) {
      if (!isPinned) setFocus(x < view.gutter ? null : focusAt(layout, view, x, y), x, y);
      return;
    }
    drag.hasMoved ||= Math.hypot(x - drag.x, y - drag.y) > 3;
    if (!drag.hasMoved) return;
    if (drag.mode === "overview") {
      centreOverview(x);
    } else if (drag.mode === "measure") {
      stretch = [clamp(timeAt(view, drag.x), view.start, view.end), clamp(timeAt(view, x), view.start, view.end)];
      setFocus(null);
    } else {
      const shift = timeAt(drag.view, drag.x) - timeAt(drag.view, x);
      scroller.scrollTop = drag.view.scroll + drag.y - y;
      showTimes(drag.view.start + shift, drag.view.end + shift);
    }
  };
  canvas.onpointerup = ({ offsetX: x, offsetY: y }) => {
    if (stretch) showTimes(Math.min(...stretch), Math.max(...stretch));
    else if (drag && !drag.hasMoved) setFocus(focusAt(layout, view, x, y), x, y, true);
  };
  canvas.onlostpointercapture = () => {
    drag = stretch = null;
    requestDraw();
  };
  canvas.onpointerleave = () => {
    pointerX = null;
    if (!isPinned) setFocus(null);
  };
  canvas.addEventListener(
    "wheel",
    (event) => {
      if (event.offsetX < view.gutter) return;
      event.preventDefault();
      const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
      const [across, down] = [event.deltaX * unit, event.deltaY * unit];
      if (event.shiftKey || Math.abs(across) > Math.abs(down)) pan((across || down) / plotWidth(view));
      // A pinch comes as small steps with Ctrl.
      else zoom(2 ** clamp(down / (event.ctrlKey ? 60 : 240), -1, 1), event.offsetX);
    },
    { passive: false },
  );
}

/** @type {[string[], () => void][]} */
const KEYS = [
  [["+", "=", "w"], () => zoom(1 / 1.5)],
  [["-", "s"], () => zoom(1.5)],
  [["arrowleft", "a"], () => pan(-0.15)],
  [["arrowright", "d"], () => pan(0.15)],
  [["arrowup"], () => scroller.scrollBy(0, -60)],
  [["arrowdown"], () => scroller.scrollBy(0, 60)],
  [["0"], () => showTimes(0, runEnd)],
  [["n"], () => stepToProblem(1)],
  [["p"], () => stepToProblem(-1)],
  [["g"], () => setGrouping(filter.grouping === "actor" ? "machine" : "actor")],
  [["t"], () => setTheme(!theme.isDark)],
  [["/"], () => search.select()],
  [["?"], () => byId("keys").togglePopover()],
];

/** @param {KeyboardEvent} event */
function handleKey(event) {
  if (event.key === "Escape") setFocus(null);
  if (event.target === search) {
    if (event.key === "Enter") scroller.focus();
    return;
  }
  const action = KEYS.find(([keys]) => keys.includes(event.key.toLowerCase()))?.[1];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}

/** @param {boolean} isDark */
function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  theme = readTheme();
  samples.forEach((drawOne) => drawOne());
  requestDraw();
}

/** @param {Filter["grouping"]} grouping */
function setGrouping(grouping) {
  filter.grouping = grouping;
  scroller.scrollTop = 0;
  refilter();
}

function refilter() {
  layout = layOut(trace, actors, filter);
  showLayout();
}

function showLayout() {
  byId("by-actor").ariaPressed = String(filter.grouping === "actor");
  byId("by-machine").ariaPressed = String(filter.grouping === "machine");
  byId("empty").hidden = layout.rows.length > 0;
  if (trace.events.length === 0) byId("empty").textContent = "The run has no events.";
  byId("next").toggleAttribute("disabled", layout.problems.length + timedFailures().length === 0);
  fitExtent();
  setFocus(null);
}

function fitExtent() {
  byId("extent").style.height = `${Math.max(HEAD_HEIGHT + layout.height - scroller.clientHeight, 0)}px`;
}

/** @type {(start: number, end: number) => void} */
function showTimes(start, end) {
  const span = clamp(end - start, Math.min(ZOOM_SPAN_MIN, runEnd), runEnd);
  view.start = clamp(start, 0, runEnd - span);
  view.end = view.start + span;
  setFocus(null);
}

/** @type {(time: number, span: number) => void} */
function centreOn(time, span) {
  showTimes(time - span / 2, time + span / 2);
}

/**
 * Keeps one time where it is: that under the pointer, or else the middle.
 * @param {number} factor
 */
function zoom(factor, x = pointerX) {
  const time = x === null ? (view.start + view.end) / 2 : timeAt(view, x);
  const allowed = Math.max(factor, Math.min(ZOOM_SPAN_MIN / (view.end - view.start), 1));
  showTimes(time - (time - view.start) * allowed, time + (view.end - time) * allowed);
}

/** @param {number} part Of the times shown. */
function pan(part) {
  const shift = (view.end - view.start) * part;
  showTimes(view.start + shift, view.end + shift);
}

function timedFailures() {
  return trace.failures.filter(({ time }) => time !== null && time <= runEnd);
}

/** @type {(problem: Item | Failure) => number} */
const timeOfProblem = (problem) => ("lane" in problem ? problem.start : (problem.time ?? 0));

/** @param {1 | -1} direction */
function stepToProblem(direction) {
  const all = [...layout.problems, ...timedFailures()].sort((a, b) => timeOfProblem(a) - timeOfProblem(b));
  const last = problem ? all.indexOf(problem) : -1;
  const isInView = problem && timeOfProblem(problem) >= view.start && timeOfProblem(problem) <= view.end;
  const firstInView = firstWhere(all, (other) => timeOfProblem(other) >= view.start);
  const index = last >= 0 && isInView ? last + direction : firstInView + Math.min(direction, 0);
  const next = all.at(index % all.length);
  if (next) showProblem(next);
}

/** @param {Item | Failure} shown */
function showProblem(shown) {
  const time = timeOfProblem((problem = shown));
  centreOn(time, Math.min(view.end - view.start, 4e6));
  const row = "lane" in shown && layout.rowOf.get(shown.lane);
  if (!row) return;
  if (yOf(view, row) < HEAD_HEIGHT || yOf(view, row) + row.height > view.height) {
    scroller.scrollTop = row.top - view.height / 3;
  }
  view.scroll = scroller.scrollTop;
  const track = row.tracks.find((track) => track.spans.includes(shown));
  setFocus({ time, row, track, items: [shown], more: 0 }, xOf(view, time), yOf(view, row) + row.height, true);
}

/**
 * Shows the details of `focus` beside a place on the canvas. Pinned ones stay when the pointer moves.
 * @param {Focus | null} focus
 */
function setFocus(focus, x = 0, y = 0, pins = false) {
  const parts = focus ? describeFocus(trace, focus) : [];
  focused = focus;
  isPinned = pins && parts.length > 0;
  details.hidden = parts.length === 0;
  details.classList.toggle("pinned", isPinned);
  details.replaceChildren(...parts);
  requestDraw();
  if (details.hidden) return;
  /** @type {(at: number, size: number, limit: number) => string} */
  const beside = (at, size, limit) => `${Math.max(at + size + 20 > limit ? at - size - 14 : at + 14, 4)}px`;
  details.style.left = beside(x, details.offsetWidth, innerWidth);
  details.style.top = beside(scroller.offsetTop + y, details.offsetHeight, innerHeight);
}

function requestDraw() {
  if (!isDrawDue) requestAnimationFrame(draw);
  isDrawDue = true;
}

function draw() {
  isDrawDue = false;
  const [width, height] = [scroller.clientWidth, scroller.clientHeight];
  if (width !== view.width || height !== view.height) {
    Object.assign(view, { width, height, gutter: Math.round(clamp(width / 6, Math.min(190, width / 3), 260)) });
    scroller.style.setProperty("--gutter", `${view.gutter}px`);
    scroller.style.setProperty("--head", `${HEAD_HEIGHT}px`);
    fitExtent();
  }
  view.scroll = scroller.scrollTop;
  const pixels = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
  if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) [canvas.width, canvas.height] = pixels;
  const pen = penOf(canvas);
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  drawScene({ pen, trace, layout, view, theme }, focused, stretch);
  byId("range").textContent = `${seconds(view.start)} to ${seconds(view.end)} s`;
  if (labelled.layout !== layout || labelled.scroll !== view.scroll || labelled.height !== height) {
    labelled = { layout, scroll: view.scroll, height };
    byId("labels").replaceChildren(...rowsInView(layout, view).map(labelOf));
  }
}

/**
 * A lane's name. That of the top one also says whose it is, since its heading may be out of view.
 * @param {LaneRow | GroupRow} row
 * @param {number} index Among the rows in view.
 */
function labelOf(row, index) {
  const label = element("div", "group" in row ? "group" : "lane");
  if ("group" in row) {
    const { group } = row;
    const aside = "link" in group ? group.link : group.className;
    label.append(element("span", "", group.name), element("small", "", group.name.startsWith(aside) ? "" : aside));
    label.title = `${group.name} ${aside}`.trim();
    label.classList.toggle("folded", filter.folded.has(group));
    label.onclick = () => {
      if (!filter.folded.delete(group)) filter.folded.add(group);
      refilter();
    };
  } else {
    const names = [trace.machines[row.lane.machine].name, row.lane.actor.name];
    label.title = `${names[1]} on ${names[0]}`;
    const [own, group] = filter.grouping === "actor" ? names : names.reverse();
    label.append(
      machineDot(row.lane.machine),
      element("span", "", own),
      element("small", "", index === 0 ? group : ""),
    );
  }
  label.style.top = `${row.top - view.scroll}px`;
  label.style.height = `${row.height}px`;
  return label;
}

start();
