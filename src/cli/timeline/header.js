// The header: the run's title and failures, the legend whose entries are filters, and the buttons.

/** As on the terminal: the server has the first, and clients have the others in turn. */
const MACHINE_HUES = [188, 135, 305, 225, 45, 10];

/** @type {string[]} The keys of the legend's entries. */
const presentKinds = [];
/** @type {(() => void)[]} They redraw the legend's samples. */
const samples = [];
/** @type {(() => void)[]} They make the legend's buttons show what is hidden. */
const chipUpdates = [];

function buildHeader() {
  document.title = `${trace.title} · uscript timeline`;
  byId("title").textContent = trace.title;
  byId("summary").textContent = `${counted(trace.events.length, "event")}, seed ${trace.seed}`;
  byId("shortfall").hidden = trace.shortfall === null;
  byId("shortfall").textContent = trace.shortfall;
  listFailures();
  addLegend();
  addMachines();
  listenToControls();
}

function showFilterInHeader() {
  byId("by-actor").ariaPressed = String(filter.grouping === "actor");
  byId("by-machine").ariaPressed = String(filter.grouping === "machine");
  byId("empty").hidden = layout.rows.length > 0;
  if (trace.events.length === 0) byId("empty").textContent = "The run has no events.";
  byId("problem-status").textContent = "";
  for (const update of chipUpdates) update();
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
  const counts = new Map(legendKinds(trace).map((kind) => [kind, 0]));
  counts.set("bandwidth", trace.machines.filter(({ bandwidth }) => bandwidth).length);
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
    const figure = kind === "bandwidth" ? "" : count.toLocaleString("en");
    presentKinds.push(kind);
    return { key: kind, parts: [sample, `${name} `, element("small", "", figure)] };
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
  } else if (kind === "bandwidth") {
    for (const [index, height] of [5, 12, 3, 8].entries()) fill(pen, theme.rep, 1 + 4 * index, 13, 3, -height);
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
  for (const [index, { key }] of chips.entries()) {
    chipUpdates.push(() => (buttons[index].ariaPressed = String(!hidden.has(key))));
    buttons[index].title = "Click to hide or show. Shift+click to show alone";
    buttons[index].onclick = (event) => {
      if (event.shiftKey) {
        const wasAlone = hidden.size === chips.length - 1 && !hidden.has(key);
        hidden.clear();
        for (const other of wasAlone ? [] : chips) if (other.key !== key) hidden.add(other.key);
      } else if (!hidden.delete(key)) {
        hidden.add(key);
      }
      refilter();
    };
  }
  parent.append(...buttons);
}

function listenToControls() {
  byId("by-actor").onclick = () => setGrouping("actor");
  byId("by-machine").onclick = () => setGrouping("machine");
  byId("zoom-in").onclick = () => zoom(1 / 2);
  byId("zoom-out").onclick = () => zoom(2);
  byId("fit").onclick = () => showTimes(0, runEnd);
  byId("reset").onclick = resetView;
  byId("menu").onclick = () => (byId("menu").ariaExpanded = String(byId("menu").ariaExpanded !== "true"));
  byId("next").onclick = () => stepToProblem(1);
  byId("theme").onclick = () => setTheme(!theme.isDark);
  systemIsDark.onchange = () => setTheme(systemIsDark.matches);
  search.oninput = () => {
    filter.text = search.value;
    refilter();
  };
}
