// The keyboard. The arrows walk through the rows and their events, and letters do the rest.

/** @type {[string[], () => void][]} These work anywhere but in the search box. */
const KEYS = [
  [["+", "=", "w"], () => zoom(1 / 1.5)],
  [["-", "s"], () => zoom(1.5)],
  [["a"], () => pan(-0.15)],
  [["d"], () => pan(0.15)],
  [["0"], () => showTimes(0, runEnd)],
  [["r"], resetView],
  [["n"], () => stepToProblem(1)],
  [["p"], () => stepToProblem(-1)],
  [["e"], toggleExpansion],
  [["g"], () => setGrouping(filter.grouping === "actor" ? "machine" : "actor")],
  [["t"], () => setTheme(!theme.isDark)],
  [["/"], () => search.select()],
  [["?"], () => byId("keys").togglePopover()],
];

/** @type {[string[], () => void][]} These work while the plot has the focus. */
const PLOT_KEYS = [
  [["arrowup"], () => stepToRow(-1)],
  [["arrowdown"], () => stepToRow(1)],
  [["pageup"], () => stepToRow(-10)],
  [["pagedown"], () => stepToRow(10)],
  [["arrowleft"], () => stepInRow(-1)],
  [["arrowright"], () => stepInRow(1)],
  [["home"], () => stepInRow(-Infinity)],
  [["end"], () => stepInRow(Infinity)],
  [["enter", " "], openCurrentRow],
];

/** @param {KeyboardEvent} event */
function handleKey(event) {
  if (event.key === "Escape") {
    if (details.contains(document.activeElement)) scroller.focus();
    setFocus(null);
  }
  if (event.target === search) {
    if (event.key === "Enter") scroller.focus();
    return;
  }
  const isInPlot = event.target === scroller || event.target === document.body;
  const available = isInPlot ? [...KEYS, ...PLOT_KEYS] : KEYS;
  const action = available.find(([keys]) => keys.includes(event.key.toLowerCase()))?.[1];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}
