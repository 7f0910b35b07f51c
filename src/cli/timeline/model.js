// Turns the trace into lanes of spans and marks. Knows nothing of the page. Times are in microseconds.

/**
 * @typedef {object} Trace What `mod.rs` writes.
 * @property {string} title
 * @property {string} seed
 * @property {number} end
 * @property {string | null} shortfall
 * @property {Machine[]} machines The server first.
 * @property {string[]} kinds
 * @property {number} failureCount
 * @property {Failure[]} failures
 * @property {string[]} texts
 * @property {number[][]} events Time, machine, actor, kind, text, and the numbers of the detail.
 *
 * @typedef {object} Machine
 * @property {string} name
 * @property {string} link
 * @property {number} slack How long its link alone can keep it apart from the server.
 * @property {number[]} leaves When its world stops.
 * @property {Bandwidth | null} bandwidth
 *
 * @typedef {object} Bandwidth The bytes that a client's link carried in each interval of the run.
 * @property {number} interval
 * @property {number[]} down
 * @property {number[]} up
 *
 * @typedef {object} Failure
 * @property {number | null} time
 * @property {number | null} machine
 * @property {string} message
 * @property {string} place
 * @property {string} source
 * @property {string} help
 *
 * @typedef {object} Item A span, or a mark, which ends where it starts.
 * @property {string} kind A kind of event, `life` or `differs`.
 * @property {string} text
 * @property {Lane} lane
 * @property {number} start
 * @property {number} end
 * @property {number[]} event Its row of the trace, if it has one.
 * @property {string} note
 *
 * @typedef {object} Lane One actor on one machine.
 * @property {Actor} actor
 * @property {number} machine
 * @property {Item[]} items In order of their starts.
 * @property {Item[]} lives
 * @property {Item[]} states
 * @property {Map<number, Item[]>} anims By channel.
 * @property {Item[]} sounds Those that may still be playing, while the lane is built.
 *
 * @typedef {object} Actor
 * @property {string} name
 * @property {string} className
 * @property {Map<number, Lane>} lanes By machine.
 * @property {boolean} isQuiet It only comes and goes.
 * @property {boolean} isPlayer The engine made it for a client that joined.
 */

/** Places in an event's row. The details of different kinds share the last ones. */
const [TIME, MACHINE, ACTOR, KIND, TEXT] = [0, 1, 2, 3, 4];
const [OFFSET, REMAINING, CHANNEL] = [5, 6, 7];
/** What is stopped is told by an animation's channel, or by how much of a sound was left. */
const [STOPPED_KIND, STOPPED_WHICH, RESUMED] = [5, 6, 7];
const [PLACE, REASON] = [5, 6];
const [STACK, IS_FATAL] = [5, 6];
const [SENDER, SENT, FIRST_SENT] = [5, 6, 7];
const KEY = 5;

const QUIET_KINDS = new Set(["spawn", "destroy", "join", "leave"]);

/** How many of the server's spawns are tried as the twin of a predicted one. */
const TWIN_CANDIDATES_MAX = 256;

/**
 * The index of the first element that passes a test which all later ones pass too.
 * @template T
 * @param {T[]} list
 * @param {(element: T) => boolean} passes
 */
function firstWhere(list, passes, low = 0) {
  for (let high = list.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (passes(list[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * @template K, V
 * @param {Map<K, V>} map
 * @param {K} key
 * @param {() => NoInfer<V>} make
 */
function entry(map, key, make) {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}

/**
 * The span that covers a time, among spans that do not overlap.
 * @param {Item[]} spans
 * @param {number} time
 */
function spanAt(spans, time) {
  const span = spans[firstWhere(spans, (span) => span.start > time) - 1];
  return span && span.end > time ? span : undefined;
}

/** @param {Item} item */
function isAlert(item) {
  return item.kind === "warn" || (item.kind === "predict" && item.text === "reject");
}

/**
 * Whether a value came late, in a packet that took the place of a lost one.
 * @param {Pick<Item, "kind" | "event">} item
 */
function wasSentAgain({ kind, event }) {
  return kind === "rep" && event.length > FIRST_SENT;
}

/**
 * The actors in order of appearance, with the quiet ones after the rest and quiet players last.
 * @param {Trace} trace
 */
function buildActors(trace) {
  const { texts, kinds, machines } = trace;
  const twins = findTwins(trace);
  /** @type {Map<number, Actor>} */
  const actors = new Map();
  /** @type {Map<string, Item>} */
  const predictions = new Map();

  for (const event of trace.events) {
    const [start, machine, kind, text] = [event[TIME], event[MACHINE], kinds[event[KIND]], texts[event[TEXT]]];
    const name = twins[machine].get(event[ACTOR]) ?? event[ACTOR];
    const actor = entry(actors, name, () => ({
      name: texts[name] || "(no actor)",
      className: "",
      lanes: new Map(),
      isQuiet: true,
      isPlayer: false,
    }));
    const lane = entry(actor.lanes, machine, () => emptyLane(actor, machine));
    const worldEnd = Math.min(machines[machine].leaves.find((leave) => leave > start) ?? Infinity, trace.end);
    /** @type {Item} */
    const item = { kind, text, lane, start, end: start, event, note: "" };
    actor.isQuiet &&= QUIET_KINDS.has(kind);
    actor.isPlayer ||= kind === "join" || (kind === "spawn" && text === "PlayerReplicationInfo");
    lane.items.push(item);

    if (kind === "spawn") {
      actor.className = text;
      if (name !== event[ACTOR]) item.note = `predicted, as ${texts[event[ACTOR]]}`;
      endLast(lane.lives, start);
      lane.lives.push({ ...item, kind: "life", end: worldEnd });
    } else if (kind === "destroy") {
      for (const spans of [lane.lives, lane.states, ...lane.anims.values()]) endLast(spans, start);
    } else if (kind === "state") {
      endLast(lane.states, start);
      if (text !== "None") item.end = worldEnd;
      lane.states.push(item);
    } else if (kind === "anim" || kind === "sound") {
      addPlayback(item, worldEnd);
    } else if (kind === "stop") {
      addStop(trace, item, worldEnd);
    } else if (wasSentAgain(item)) {
      item.note = "sent again";
    } else if (kind === "predict" && text === "start") {
      Object.assign(item, { end: worldEnd, note: "unanswered" });
      predictions.set(`${machine} ${event[KEY]}`, item);
    } else if (kind === "predict") {
      const asked = predictions.get(`${machine} ${event[KEY]}`);
      if (asked) Object.assign(asked, { end: start, note: `${text}ed` });
    }
  }

  const all = [...actors.values()];
  for (const actor of all) {
    if (actor.lanes.size > 1) actor.lanes = new Map([...actor.lanes].sort(([a], [b]) => a - b));
    const original = actor.lanes.get(0);
    for (const lane of actor.lanes.values()) {
      if (original && lane !== original) addDifferences(lane, original, machines[lane.machine].slack);
    }
  }
  /** @param {Actor} actor */
  const rank = (actor) => (!actor.isQuiet ? 0 : actor.isPlayer ? 2 : 1);
  return all.sort((a, b) => rank(a) - rank(b));
}

/** @type {(actor: Actor, machine: number) => Lane} */
const emptyLane = (actor, machine) => ({
  actor,
  machine,
  items: [],
  lives: [],
  states: [],
  anims: new Map(),
  sounds: [],
});

/**
 * Gives an animation or a sound the length that it has unless it is stopped.
 * @param {Item} item
 * @param {number} worldEnd
 */
function addPlayback(item, worldEnd) {
  const { lane, event, start } = item;
  item.end = event[REMAINING] < 0 ? worldEnd : Math.min(start + event[REMAINING], worldEnd);
  if (item.kind === "anim") {
    const channel = entry(lane.anims, event[CHANNEL], () => []);
    endLast(channel, start);
    channel.push(item);
  } else {
    while (lane.sounds.length > 0 && lane.sounds[0].end <= start) lane.sounds.shift();
    lane.sounds.push(item);
  }
}

/**
 * Cuts short what a `stop` event is about, and goes on with the animation that it brings back.
 * @param {Trace} trace
 * @param {Item} stop
 * @param {number} worldEnd
 */
function addStop({ kinds, texts }, stop, worldEnd) {
  const { lane, event, start, text } = stop;
  const isSound = kinds[event[STOPPED_KIND]] === "sound";
  /** @param {Item} sound */
  const isMeant = (sound) =>
    sound.text === text &&
    sound.end > start &&
    Math.abs(sound.start + sound.event[REMAINING] - start - event[STOPPED_WHICH]) < 1000;
  const span = isSound ? lane.sounds.findLast(isMeant) : lane.anims.get(event[STOPPED_WHICH])?.at(-1);
  stop.note = isSound ? "a sound" : "an animation";
  if (span && span.end > start) Object.assign(span, { end: start, note: "stopped" });
  if (event.length > RESUMED) {
    const row = [...event.slice(0, TEXT), ...event.slice(RESUMED)];
    const resumed = { ...stop, kind: "anim", text: texts[row[TEXT]], event: row, note: "goes on after a rejection" };
    lane.items.push(resumed);
    addPlayback(resumed, worldEnd);
  }
}

/**
 * @param {Item[]} spans
 * @param {number} time
 */
function endLast(spans, time) {
  const last = spans.at(-1);
  if (last) last.end = Math.min(last.end, time);
}

/**
 * For each machine, the server's names of the actors that its accepted predictions spawned.
 *
 * Such an actor is renamed without an event. Its twin is one of the same class that the server
 * spawned while the prediction was pending, and that the client never spawned.
 * @param {Trace} trace
 */
function findTwins({ events, kinds, texts, machines }) {
  const [spawn, predict] = [kinds.indexOf("spawn"), kinds.indexOf("predict")];
  /** @type {Map<number, number>[]} */
  const twins = machines.map(() => new Map());
  const known = machines.map(() => new Set());
  /** @type {Map<number, number[][]>} */
  const originals = new Map();
  for (const event of events.filter((event) => event[KIND] === spawn)) {
    known[event[MACHINE]].add(event[ACTOR]);
    if (event[MACHINE] === 0) entry(originals, event[TEXT], () => []).push(event);
  }

  /** @type {number[][][]} Each machine's latest spawns of its own, all of one tick. */
  const fresh = machines.map(() => []);
  /** @type {Map<string, number[][]>} */
  const pending = new Map();
  for (const event of events) {
    const machine = event[MACHINE];
    if (fresh[machine].length > 0 && fresh[machine][0][TIME] !== event[TIME]) fresh[machine] = [];
    if (event[KIND] === spawn && texts[event[ACTOR]].includes("_local")) fresh[machine].push(event);
    if (event[KIND] !== predict) continue;
    const key = `${machine} ${event[KEY]}`;
    if (texts[event[TEXT]] === "start") pending.set(key, fresh[machine].splice(0));
    if (texts[event[TEXT]] !== "accept") continue;
    for (const local of pending.get(key) ?? []) {
      const ofClass = originals.get(local[TEXT]) ?? [];
      const first = firstWhere(ofClass, (original) => original[TIME] > local[TIME]);
      const twin = ofClass
        .slice(first, first + TWIN_CANDIDATES_MAX)
        .find((original) => original[TIME] <= event[TIME] && !known[machine].has(original[ACTOR]));
      if (!twin) continue;
      known[machine].add(twin[ACTOR]);
      twins[machine].set(local[ACTOR], twin[ACTOR]);
    }
  }
  return twins;
}

/**
 * Adds a span wherever a copy's state or animation is not the server's for longer than `slack`.
 * @param {Lane} copy
 * @param {Lane} original
 * @param {number} slack
 */
function addDifferences(copy, original, slack) {
  /** @type {[string, Item[], Item[]][]} */
  const aspects = [["state", copy.states, original.states]];
  for (const channel of new Set([...copy.anims.keys(), ...original.anims.keys()])) {
    aspects.push(["anim", copy.anims.get(channel) ?? [], original.anims.get(channel) ?? []]);
  }
  for (const [text, ours, theirs] of aspects) {
    if (ours.length + theirs.length === 0) continue;
    const spans = [...ours, ...theirs, ...copy.lives, ...original.lives];
    let since = -1;
    // Nothing changes between these times, and at the last of them everything has ended.
    for (const time of Float64Array.from(spans.flatMap((span) => [span.start, span.end])).sort()) {
      const differs =
        spanAt(ours, time)?.text !== spanAt(theirs, time)?.text &&
        spanAt(copy.lives, time) &&
        spanAt(original.lives, time);
      if (differs && since < 0) since = time;
      if (differs || since < 0) continue;
      if (time - since > slack) {
        copy.items.push({ kind: "differs", text, lane: copy, start: since, end: time, event: [], note: "" });
      }
      since = -1;
    }
  }
  copy.items.sort((a, b) => a.start - b.start);
}
