// Finds what is under the pointer, and puts it into words. Text enters the page only through `element`.

/**
 * @typedef {object} Focus
 * @property {number} time
 * @property {LaneRow} [row]
 * @property {Track} [track]
 * @property {Item[]} items
 * @property {number} more How many further marks are in the same place.
 */

const REACH = 7;
const ITEMS_LISTED_MAX = 8;
const MACHINES_COMPARED_MAX = 8;

/**
 * Strings among the children become text nodes, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {Layout} layout
 * @param {View} view
 * @param {number} x
 * @param {number} y
 * @returns {Focus}
 */
function focusAt(layout, view, x, y) {
  const time = clamp(timeAt(view, x), view.start, view.end);
  const row = layout.rows[firstWhere(layout.rows, (row) => yOf(view, row) + row.height > y)];
  if (y < HEAD_HEIGHT || !row || !("lane" in row)) return { time, items: [], more: 0 };

  const track = row.tracks.findLast((track) => yOf(view, row) + track.top <= y);
  if (track) {
    const last = firstWhere(track.spans, (span) => span.start > time) - 1;
    const span = [track.spans[last], track.spans[last + 1]].find(
      (span) => span && xOf(view, span.start) - 2 <= x && x <= xOf(view, span.end) + SPAN_PITCH,
    );
    return { time, row, track, items: span ? [span] : [], more: 0 };
  }

  /** @type {Focus} */
  const focus = { time, row, items: [], more: 0 };
  for (const marks of [row.alerts, row.marks]) {
    const first = firstWhere(marks, (mark) => xOf(view, mark.start) >= x - REACH);
    const end = firstWhere(marks, (mark) => xOf(view, mark.start) > x + MARK_PITCH);
    const listed = marks.slice(first, Math.min(end, first + ITEMS_LISTED_MAX - focus.items.length));
    focus.items.push(...listed);
    focus.more += end - first - listed.length;
  }
  focus.time = focus.items[0]?.start ?? time;
  return focus;
}

/**
 * @param {Trace} trace
 * @param {Focus} focus
 * @returns {HTMLElement[]}
 */
function describeFocus(trace, { row, items, more, time }) {
  if (!row || items.length === 0) return [];
  const { actor, machine } = row.lane;
  const title = `${actor.name} on ${trace.machines[machine].name} `;
  return [
    element("h2", "", title, element("small", "", actor.className)),
    ...items.map((item) => describeItem(trace, item)),
    ...(more > 0 ? [element("section", "", element("small", "", `and ${more.toLocaleString("en")} more here`))] : []),
    ...compareMachines(trace, row.lane, time),
  ];
}

/**
 * @param {Trace} trace
 * @param {Item} item
 */
function describeItem(trace, item) {
  const { kind, text, start, end, event } = item;
  const facts = [
    end > start ? `${seconds(start)} to ${seconds(end)} s (${duration(end - start)})` : `at ${seconds(start)} s`,
  ];
  if (hasOrigin(item)) {
    const [earliest, latest, sender] = [event[SENT_EARLIEST], event[SENT_LATEST], trace.machines[event[SENDER]].name];
    facts.push(
      earliest === latest
        ? `sent by ${sender} at ${seconds(earliest)} s, ${duration(start - earliest)} before`
        : `sent by ${sender} between ${seconds(earliest)} and ${seconds(latest)} s`,
    );
  } else if (kind === "anim" || kind === "sound") {
    if (event[OFFSET] >= 5000) facts.push(`starts ${duration(event[OFFSET])} in`);
    if (event[REMAINING] < 0) facts.push("loops");
  } else if (kind === "predict") {
    facts.push(`key ${event[KEY]}`);
  } else if (kind === "warn" && event[IS_FATAL]) {
    facts.push("fatal");
  }
  if (item.note) facts.push(item.note);
  const headline = kind === "differs" ? `its ${text === "anim" ? "animation" : text} is not the server's` : text;
  const stack = kind === "warn" && event.length > STACK ? [element("pre", "", trace.texts[event[STACK]])] : [];
  const parts = [element("b", "", kind), element("code", "", headline), element("small", "", facts.join(" · "))];
  return element("section", isAlert(item) ? "alert" : "", ...parts, ...stack);
}

/**
 * A table of what the actor is doing on each machine at one time, if it does anything.
 * @param {Trace} trace
 * @param {Lane} own
 * @param {number} time
 */
function compareMachines(trace, own, time) {
  const lanes = [...own.actor.lanes.values()].filter((lane, index) => index < MACHINES_COMPARED_MAX || lane === own);
  if (lanes.length < 2 || !lanes.some((lane) => lane.states.length + lane.anims.length > 0)) return [];
  /** @param {Lane} lane */
  const doings = (lane) =>
    spanAt(lane.lives, time)
      ? [lane.states, lane.anims].map((spans) => spanAt(spans, time)?.text ?? "–")
      : ["absent", ""];
  const reference = doings(lanes[0]);
  const head = [`at ${seconds(time)} s`, "state", "animation"].map((text) => element("th", "", text));
  const body = lanes.map((lane) => {
    const cells = doings(lane).map((text, index) => element("td", text === reference[index] ? "" : "differs", text));
    return element("tr", "", element("td", "", trace.machines[lane.machine].name), ...cells);
  });
  return [element("table", "", element("tr", "", ...head), ...body)];
}
