// Filters the lanes and stacks them as rows, with every list sorted so that drawing can search it.

/**
 * @typedef {object} Filter
 * @property {string} text
 * @property {Set<string>} hiddenKinds
 * @property {Set<number>} hiddenMachines
 * @property {"actor" | "machine"} grouping
 * @property {Set<Actor | Machine>} folded
 *
 * @typedef {object} Track Spans side by side. One that reaches the next is drawn only up to it.
 * @property {string} kind
 * @property {number} top Within its row.
 * @property {number} height
 * @property {Item[]} spans
 *
 * @typedef {object} LaneRow
 * @property {Lane} lane
 * @property {number} top
 * @property {number} height
 * @property {Track[]} tracks
 * @property {Item[]} marks
 * @property {Item[]} alerts
 * @property {Item[][]} arrows One list for each kind.
 * @property {number} transitMax The longest that one of its arrows took.
 *
 * @typedef {object} GroupRow
 * @property {Actor | Machine} group
 * @property {number} top
 * @property {number} height
 *
 * @typedef {object} Layout
 * @property {(LaneRow | GroupRow)[]} rows
 * @property {Map<Lane, LaneRow>} rowOf
 * @property {number} height
 * @property {Item[]} problems In order of time.
 * @property {Uint32Array} density How many events there are in each equal part of the run.
 */

const GROUP_HEIGHT = 24;
const MARKS_HEIGHT = 20;
/** Where a lane's marks and the line of its life are, from its top. */
const MARKS_MIDDLE = 10.5;
const DIFFERS_HEIGHT = 4;
const DENSITY_PARTS = 400;

/** From the top of a lane: the kind, a track's height, and how many tracks overlapping spans may take. */
const TRACKS = [
  { kind: "state", height: 18, countMax: 1 },
  { kind: "anim", height: 16, countMax: 1 },
  { kind: "sound", height: 14, countMax: 3 },
  { kind: "predict", height: 14, countMax: 3 },
];

/**
 * @param {Trace} trace
 * @param {Actor[]} actors
 * @param {Filter} filter
 * @returns {Layout}
 */
function layOut(trace, actors, filter) {
  const terms = parseTerms(filter.text);
  /** @type {Layout} */
  const layout = { rows: [], rowOf: new Map(), height: 0, problems: [], density: new Uint32Array(DENSITY_PARTS + 1) };
  /** @type {Map<Actor | Machine, LaneRow[]>} */
  const groups = new Map(filter.grouping === "machine" ? trace.machines.map((machine) => [machine, []]) : []);

  for (const actor of actors) {
    for (const lane of actor.lanes.values()) {
      if (filter.hiddenMachines.has(lane.machine)) continue;
      const machine = trace.machines[lane.machine];
      const items = passing(lane, `${actor.name} ${actor.className} ${machine.name}`, terms, filter.hiddenKinds);
      if (items.length === 0) continue;
      const group = filter.grouping === "actor" ? actor : machine;
      const members = entry(groups, group, () => []);
      const isFolded = filter.folded.has(group);
      members.push(laneRow(lane, isFolded ? [] : items));
      for (const item of items) {
        layout.density[Math.floor((item.start / (trace.end || 1)) * DENSITY_PARTS)]++;
        if (!isFolded && (isAlert(item) || item.kind === "differs")) layout.problems.push(item);
      }
    }
  }

  for (const [group, members] of groups) {
    if (members.length === 0) continue;
    layout.rows.push({ group, top: layout.height, height: GROUP_HEIGHT });
    layout.height += GROUP_HEIGHT;
    for (const row of filter.folded.has(group) ? [] : members) {
      row.top = layout.height;
      layout.height += row.height;
      layout.rows.push(row);
      layout.rowOf.set(row.lane, row);
    }
  }
  layout.problems.sort((a, b) => a.start - b.start);
  return layout;
}

/** @param {string} text */
function parseTerms(text) {
  return (text.match(/\S+/g) ?? []).map((word) => {
    const isWanted = word.length === 1 || !word.startsWith("-");
    return { isWanted, pattern: new RegExp(word.slice(isWanted ? 0 : 1).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i") };
  });
}

/**
 * A lane's items that pass the filters. A word that is in the lane's `names` is in all its items.
 * @param {Lane} lane
 * @param {string} names
 * @param {ReturnType<typeof parseTerms>} terms
 * @param {Set<string>} hiddenKinds
 */
function passing(lane, names, terms, hiddenKinds) {
  if (terms.some(({ pattern, isWanted }) => !isWanted && pattern.test(names))) return [];
  const open = terms.filter(({ pattern }) => !pattern.test(names));
  return lane.items.filter(
    (item) =>
      !hiddenKinds.has(item.kind) &&
      open.every(({ pattern, isWanted }) => (pattern.test(item.text) || pattern.test(item.note)) === isWanted),
  );
}

/**
 * @param {Lane} lane
 * @param {Item[]} items
 * @returns {LaneRow}
 */
function laneRow(lane, items) {
  /** @type {LaneRow} */
  const row = { lane, top: 0, height: MARKS_HEIGHT, tracks: [], marks: [], alerts: [], arrows: [], transitMax: 0 };
  /** @type {Map<string, Item[]>} */
  const lists = new Map();
  for (const item of items) {
    if (item.kind === "differs") entry(lists, `${item.text} differs`, () => []).push(item);
    else if (item.end > item.start) entry(lists, item.kind, () => []).push(item);
    else (isAlert(item) ? row.alerts : row.marks).push(item);
    if (hasOrigin(item)) {
      entry(lists, item.kind, () => []).push(item);
      row.transitMax = Math.max(row.transitMax, item.start - item.event[SENT_EARLIEST]);
    }
  }
  if (lists.size === 0) return row;

  /** @type {(kind: string, height: number, spans: Item[]) => void} */
  const addTrack = (kind, height, spans) => {
    row.tracks.push({ kind, top: row.height, height, spans });
    row.height += height + 1;
  };
  for (const { kind, height, countMax } of TRACKS) {
    for (const spans of stack(lists.get(kind) ?? [], countMax)) addTrack(kind, height, spans);
    const differences = lists.get(`${kind} differs`);
    if (differences) addTrack("differs", DIFFERS_HEIGHT, differences);
  }
  if (row.tracks.length > 0) row.height += 5;
  row.arrows = [lists.get("rep") ?? [], lists.get("rpc") ?? []];
  return row;
}

/** @param {Item} item */
function hasOrigin(item) {
  return (item.kind === "rep" || item.kind === "rpc") && item.event.length > SENDER;
}

/**
 * Deals spans out to tracks: each to the first with room, or else to the one that is free soonest.
 * @param {Item[]} spans
 * @param {number} countMax
 */
function stack(spans, countMax) {
  /** @type {Item[][]} */
  const tracks = [];
  /** @param {Item[]} track */
  const endOf = (track) => track[track.length - 1].end;
  for (const span of spans) {
    const free = tracks.find((track) => endOf(track) <= span.start);
    if (free) free.push(span);
    else if (tracks.length < countMax) tracks.push([span]);
    else tracks.reduce((a, b) => (endOf(b) < endOf(a) ? b : a)).push(span);
  }
  return tracks;
}
