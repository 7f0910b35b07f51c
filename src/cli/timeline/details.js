// Finds what is under the pointer, and puts it into words. Text enters the page only through `element`.

/**
 * @typedef {object} Focus
 * @property {number} time
 * @property {LaneRow} [row]
 * @property {GraphRow} [graph]
 * @property {Failure} [failure]
 * @property {Track} [track]
 * @property {Item[]} items
 * @property {number} more How many further marks are in the same place.
 */

const REACH = 7;

/** How much the details show at first, and how many marks once they are expanded. */
const [BRIEF_ITEMS_MAX, BRIEF_CHARS_MAX, BRIEF_LINES_MAX] = [6, 240, 5];
const ITEMS_LISTED_MAX = 200;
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
  if (y >= HEAD_HEIGHT && row && "bandwidth" in row) return { time, graph: row, items: [], more: 0 };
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

/** Cuts texts down for brief details, and remembers whether it has left anything out. */
class Abridger {
  /** @param {boolean} isExpanded */
  constructor(isExpanded) {
    this.isExpanded = isExpanded;
    this.isLong = false;
  }

  /** @param {string} whole */
  text(whole) {
    const lines = whole.split("\n", BRIEF_LINES_MAX).map((line) => line.slice(0, BRIEF_CHARS_MAX));
    const brief = lines.join("\n");
    this.isLong ||= brief !== whole;
    return this.isExpanded || brief === whole ? whole : `${brief}…`;
  }

  /** @param {Item[]} all */
  items(all) {
    this.isLong ||= all.length > BRIEF_ITEMS_MAX;
    return this.isExpanded ? all : all.slice(0, BRIEF_ITEMS_MAX);
  }
}

/**
 * @param {Trace} trace
 * @param {Focus} focus
 * @param {Abridger} abridger
 * @param {Set<string>} hiddenKinds
 * @returns {HTMLElement[]}
 */
function describeFocus(trace, { row, graph, failure, items, more, time }, abridger, hiddenKinds) {
  if (graph) return describeGraph(trace, graph, time);
  if (failure) return describeFailure(failure, abridger);
  if (!row || items.length === 0) return [];
  const { actor, machine } = row.lane;
  const title = `${actor.name} on ${trace.machines[machine].name} `;
  const listed = abridger.items(items);
  const rest = more + items.length - listed.length;
  return [
    element("h2", "", title, element("small", "", actor.className)),
    ...listed.map((item) => describeItem(trace, item, abridger)),
    ...(rest > 0 ? [element("section", "", element("small", "", `and ${rest.toLocaleString("en")} more here`))] : []),
    ...compareMachines(trace, row.lane, time, !hiddenKinds.has("anim")),
  ];
}

/**
 * @param {Failure} failure
 * @param {Abridger} abridger
 */
function describeFailure({ message, place, source, help }, abridger) {
  const parts = [element("b", "", "failed"), element("code", "", abridger.text(source)), element("small", "", place)];
  return [element("h2", "", message), element("section", "alert", ...parts, element("pre", "", abridger.text(help)))];
}

/**
 * @param {Trace} trace
 * @param {Item} item
 * @param {Abridger} abridger
 */
function describeItem(trace, item, abridger) {
  const { kind, text, start, end, event } = item;
  const facts = [
    end > start ? `${seconds(start)} to ${seconds(end)} s (${duration(end - start)})` : `at ${seconds(start)} s`,
  ];
  if (hasOrigin(item)) {
    const [sent, sender] = [event[SENT], trace.machines[event[SENDER]].name];
    facts.push(`sent by ${sender} at ${seconds(sent)} s, ${duration(start - sent)} before`);
    if (wasSentAgain(item) && event[FIRST_SENT] < sent) facts.push(`first lost at ${seconds(event[FIRST_SENT])} s`);
  } else if (kind === "why") {
    facts.push(trace.texts[event[REASON]], trace.texts[event[PLACE]]);
  } else if (kind === "anim" || kind === "sound") {
    if (event[OFFSET] >= 5000) facts.push(`starts ${duration(event[OFFSET])} in`);
    if (event[REMAINING] < 0) facts.push("loops");
    if (event[CHANNEL] !== 0) facts.push(`channel ${event[CHANNEL]}`);
  } else if (kind === "predict") {
    facts.push(`key ${event[KEY]}`);
  } else if (kind === "warn" && event[IS_FATAL]) {
    facts.push("fatal");
  }
  if (item.note) facts.push(item.note);
  const headline = kind === "differs" ? `its ${text === "anim" ? "animation" : text} is not the server's` : text;
  const hasStack = kind === "warn" && event.length > STACK;
  const stack = hasStack ? [element("pre", "", abridger.text(trace.texts[event[STACK]]))] : [];
  const parts = [
    element("b", "", kind),
    element("code", "", abridger.text(headline)),
    element("small", "", facts.join(" · ")),
  ];
  return element("section", isAlert(item) ? "alert" : "", ...parts, ...stack);
}

/**
 * A table of what the actor is doing on each machine at one time, if it does anything.
 * @param {Trace} trace
 * @param {Lane} own
 * @param {number} time
 * @param {boolean} withAnimations
 */
function compareMachines(trace, own, time, withAnimations) {
  const lanes = [...own.actor.lanes.values()].filter((lane, index) => index < MACHINES_COMPARED_MAX || lane === own);
  if (lanes.length < 2 || !lanes.some((lane) => lane.states.length + lane.anims.size > 0)) return [];
  const columns = withAnimations ? ["state", "animation"] : ["state"];
  /** @param {Lane} lane */
  const doings = (lane) => {
    const channels = [...lane.anims].sort(([a], [b]) => a - b);
    const playing = channels.flatMap(([, spans]) => spanAt(spans, time)?.text ?? []);
    const both = [spanAt(lane.states, time)?.text ?? "–", playing.join(", ") || "–"];
    return (spanAt(lane.lives, time) ? both : ["absent", ""]).slice(0, columns.length);
  };
  const reference = doings(lanes[0]);
  const head = [`at ${seconds(time)} s`, ...columns].map((text) => element("th", "", text));
  const body = lanes.map((lane) => {
    const cells = doings(lane).map((text, index) => element("td", text === reference[index] ? "" : "differs", text));
    return element("tr", "", element("td", "", trace.machines[lane.machine].name), ...cells);
  });
  return [element("table", "", element("tr", "", ...head), ...body)];
}
