// Decides which items pass the legend's buttons and the words in the search box.
//
// A word that is the whole name of an actor, of a machine or of an entry in the legend picks just
// that. Several such words of one sort are alternatives. Any other word may stand anywhere in an
// item's text or in its lane's names.

/**
 * @typedef {object} Filter
 * @property {string} text
 * @property {Set<string>} hiddenKinds
 * @property {boolean} showsOnlyDifferences The legend's entry for them is the only one that is on.
 * @property {Set<number>} hiddenMachines
 * @property {"actor" | "machine"} grouping
 * @property {Set<Group>} folded
 *
 * @typedef {object} Choice Names in lower case.
 * @property {Set<string>} wanted If there are none, all are.
 * @property {Set<string>} unwanted
 *
 * @typedef {object} Query
 * @property {Choice} actors
 * @property {Choice} machines
 * @property {Choice} kinds
 * @property {{ isWanted: boolean, pattern: RegExp }[]} terms
 */

/** The words of the manual for some entries of the legend. */
const KIND_SYNONYMS = new Map([
  ["animation", "anim"],
  ["warning", "warn"],
  ["prediction", "predict"],
  ["difference", "differs"],
]);

/** @type {() => Filter} */
const emptyFilter = () => ({
  text: "",
  hiddenKinds: new Set(),
  showsOnlyDifferences: false,
  hiddenMachines: new Set(),
  grouping: "actor",
  folded: new Set(),
});

/**
 * The keys of the legend, in its order.
 * @param {Trace} trace
 */
function legendKinds(trace) {
  return [...trace.kinds, "differs", "bandwidth"];
}

/**
 * @param {Trace} trace
 * @param {Actor[]} actors
 * @param {string} text
 * @returns {Query}
 */
function parseQuery(trace, actors, text) {
  const choice = () => ({ wanted: new Set(), unwanted: new Set() });
  /** @type {Query} */
  const query = { actors: choice(), machines: choice(), kinds: choice(), terms: [] };
  const lowered = text.toLowerCase().replace("differs from server", "differs");
  for (const typed of lowered.match(/\S+/g) ?? []) {
    const isWanted = typed.length === 1 || !typed.startsWith("-");
    const word = typed.slice(isWanted ? 0 : 1);
    const side = isWanted ? "wanted" : "unwanted";
    const kind = KIND_SYNONYMS.get(word.replace(/s$/, "")) ?? word;
    /** @param {{ name: string }} named */
    const isCalled = ({ name }) => name.toLowerCase() === word;
    if (actors.some(isCalled)) query.actors[side].add(word);
    else if (trace.machines.some(isCalled)) query.machines[side].add(word);
    else if (legendKinds(trace).includes(kind)) query.kinds[side].add(kind);
    else query.terms.push({ isWanted, pattern: new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i") });
  }
  return query;
}

/**
 * Whether something that goes by these names is chosen.
 * @param {Choice} choice
 * @param {string[]} names
 */
function isChosen({ wanted, unwanted }, ...names) {
  const isIn = (/** @type {Set<string>} */ set) => names.some((name) => set.has(name.toLowerCase()));
  return (wanted.size === 0 || isIn(wanted)) && !(unwanted.size > 0 && isIn(unwanted));
}

/** @type {(trace: Trace, machine: number, query: Query, filter: Filter) => boolean} */
const showsMachine = (trace, machine, query, filter) =>
  !filter.hiddenMachines.has(machine) && isChosen(query.machines, trace.machines[machine].name);

/**
 * The graphs belong to no actor and have no text, so they give way to a search for either.
 * @param {Query} query
 * @param {Filter} filter
 */
function showsGraphs(query, filter) {
  const isSearching = query.actors.wanted.size > 0 || query.terms.some(({ isWanted }) => isWanted);
  const isAskedFor = query.kinds.wanted.has("bandwidth");
  return !filter.hiddenKinds.has("bandwidth") && isChosen(query.kinds, "bandwidth") && (isAskedFor || !isSearching);
}

/**
 * A lane's items that pass. A term that is in the lane's names is in all its items.
 * @param {Trace} trace
 * @param {Lane} lane
 * @param {Query} query
 * @param {Filter} filter
 */
function passing(trace, lane, query, filter) {
  const { actor, machine } = lane;
  if (!showsMachine(trace, machine, query, filter) || !isChosen(query.actors, actor.name)) return [];
  const names = `${actor.name} ${actor.className} ${trace.machines[machine].name}`;
  if (query.terms.some(({ pattern, isWanted }) => !isWanted && pattern.test(names))) return [];
  const open = query.terms.filter(({ pattern }) => !pattern.test(names));
  const shownKinds = new Set(
    legendKinds(trace).filter((kind) => !filter.hiddenKinds.has(kind) && isChosen(query.kinds, kind)),
  );
  // A difference goes with the kind that differs, which is its text.
  /** @param {string} kind */
  const showsDifferenceIn = (kind) =>
    !filter.hiddenKinds.has("differs") &&
    (!filter.hiddenKinds.has(kind) || filter.showsOnlyDifferences) &&
    isChosen(query.kinds, "differs", kind);
  return lane.items.filter(
    ({ kind, text, note }) =>
      (kind === "differs" ? showsDifferenceIn(text) : shownKinds.has(kind)) &&
      open.every(({ pattern, isWanted }) => (pattern.test(text) || pattern.test(note)) === isWanted),
  );
}
