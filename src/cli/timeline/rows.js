// Stacks the lanes that pass the filters as rows, with every list sorted so that drawing can search it.

/**
 * @typedef {Actor | Machine | typeof GRAPHS} Group
 * @typedef {LaneRow | GraphRow | GroupRow} Row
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
 * @property {Item[]} items All that it shows, in order of their starts.
 * @property {Track[]} tracks
 * @property {Item[]} marks
 * @property {Item[]} alerts
 * @property {Item[][]} arrows One list for each kind.
 * @property {number} transitMax The longest that one of its arrows took.
 *
 * @typedef {object} GraphRow
 * @property {number} machine
 * @property {Bandwidth} bandwidth
 * @property {number} top
 * @property {number} height
 *
 * @typedef {object} GroupRow
 * @property {Group} group
 * @property {number} top
 * @property {number} height
 *
 * @typedef {object} Layout
 * @property {Row[]} rows
 * @property {Map<Lane, LaneRow>} rowOf
 * @property {number} height
 * @property {Item[]} problems In order of time.
 * @property {Uint32Array} density How many events there are in each equal part of the run.
 */

const GROUP_HEIGHT = 24;
const GRAPH_HEIGHT = 40;
const MARKS_HEIGHT = 20;
/** Where a lane's marks and the line of its life are, from its top. */
const MARKS_MIDDLE = 10.5;
const DIFFERS_HEIGHT = 4;
const DENSITY_PARTS = 400;

/** The group of the clients' bandwidth graphs. */
const GRAPHS = { name: "Bandwidth", className: "B/s" };

/**
 * From the top of a lane: the kind, a track's height, and how many tracks overlapping spans may take.
 * A client has at most 256 predictions pending, so each of those always finds a free track.
 */
const TRACKS = [
  { kind: "state", height: 18, countMax: 1 },
  { kind: "anim", height: 16, countMax: 32 },
  { kind: "sound", height: 14, countMax: 32 },
  { kind: "predict", height: 14, countMax: 256 },
];

/** A kind with more tracks than this has thin ones, with no room for names. */
const FULL_TRACKS_MAX = 4;
const THIN_TRACK_HEIGHT = 5;

/**
 * @param {Trace} trace
 * @param {Actor[]} actors
 * @param {Filter} filter
 * @returns {Layout}
 */
function layOut(trace, actors, filter) {
  const query = parseQuery(trace, actors, filter.text);
  /** @type {Layout} */
  const layout = { rows: [], rowOf: new Map(), height: 0, problems: [], density: new Uint32Array(DENSITY_PARTS + 1) };
  /** @type {Map<Group, (LaneRow | GraphRow)[]>} */
  const groups = new Map([[GRAPHS, graphRows(trace, query, filter)]]);
  for (const machine of filter.grouping === "machine" ? trace.machines : []) groups.set(machine, []);

  for (const actor of actors) {
    for (const lane of actor.lanes.values()) {
      const machine = trace.machines[lane.machine];
      const items = passing(trace, lane, query, filter);
      if (items.length === 0) continue;
      const group = filter.grouping === "actor" ? actor : machine;
      entry(groups, group, () => []).push(laneRow(lane, filter.folded.has(group) ? [] : items));
      for (const item of items) {
        layout.density[Math.floor((item.start / (trace.end || 1)) * DENSITY_PARTS)]++;
        if (isAlert(item) || item.kind === "differs") layout.problems.push(item);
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
      if ("lane" in row) layout.rowOf.set(row.lane, row);
    }
  }
  layout.problems.sort((a, b) => a.start - b.start);
  return layout;
}

/**
 * @param {Trace} trace
 * @param {Query} query
 * @param {Filter} filter
 */
function graphRows(trace, query, filter) {
  /** @type {GraphRow[]} */
  const rows = [];
  for (const [machine, { bandwidth }] of trace.machines.entries()) {
    if (bandwidth && showsGraphs(query, filter) && showsMachine(trace, machine, query, filter)) {
      rows.push({ machine, bandwidth, top: 0, height: GRAPH_HEIGHT });
    }
  }
  return rows;
}

/**
 * @param {Lane} lane
 * @param {Item[]} items
 * @returns {LaneRow}
 */
function laneRow(lane, items) {
  /** @type {LaneRow} */
  const row = {
    lane,
    items,
    top: 0,
    height: MARKS_HEIGHT,
    tracks: [],
    marks: [],
    alerts: [],
    arrows: [],
    transitMax: 0,
  };
  /** @type {Map<string, Item[]>} */
  const lists = new Map();
  for (const item of items) {
    if (item.kind === "differs") entry(lists, `${item.text} differs`, () => []).push(item);
    else if (item.end > item.start) entry(lists, item.kind, () => []).push(item);
    else (isAlert(item) ? row.alerts : row.marks).push(item);
    if (hasOrigin(item)) {
      entry(lists, item.kind, () => []).push(item);
      row.transitMax = Math.max(row.transitMax, item.start - item.event[SENT]);
    }
  }
  if (lists.size === 0) return row;

  /** @type {(kind: string, height: number, spans: Item[]) => void} */
  const addTrack = (kind, height, spans) => {
    row.tracks.push({ kind, top: row.height, height, spans });
    row.height += height + 1;
  };
  for (const { kind, height, countMax } of TRACKS) {
    const tracks = stack(lists.get(kind) ?? [], countMax);
    for (const spans of tracks) addTrack(kind, tracks.length > FULL_TRACKS_MAX ? THIN_TRACK_HEIGHT : height, spans);
    for (const spans of stack(lists.get(`${kind} differs`) ?? [], countMax)) addTrack("differs", DIFFERS_HEIGHT, spans);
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
