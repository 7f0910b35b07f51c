// The names beside the rows. They are elements, unlike the plot, so only those in view are made.

/** @type {{ layout: Layout, scroll: number, height: number, current: Row | null } | null} */
let labelled = null;

function showLabels() {
  const isSameView = labelled?.scroll === view.scroll && labelled.height === view.height;
  if (isSameView && labelled?.layout === layout && labelled.current === currentRow) return;
  labelled = { layout, scroll: view.scroll, height: view.height, current: currentRow };
  byId("labels").replaceChildren(...rowsInView(layout, view).map(labelOf));
}

/**
 * A lane's name. That of the top one also says whose it is, since its heading may be out of view.
 * @param {Row} row
 * @param {number} index Among the rows in view.
 */
function labelOf(row, index) {
  const label = element("div", "group" in row ? "group" : "lane" in row ? "lane" : "graph");
  label.classList.toggle("current", row === currentRow);
  if ("group" in row) {
    const { group } = row;
    const aside = "link" in group ? group.link : group.className;
    label.append(element("span", "", group.name), element("small", "", group.name.startsWith(aside) ? "" : aside));
    label.title = `${group.name} ${aside}`.trim();
    label.classList.toggle("folded", filter.folded.has(group));
    label.onclick = () => {
      currentRow = row;
      toggleFold(group);
    };
  } else if ("bandwidth" in row) {
    const { name } = trace.machines[row.machine];
    label.title = `Bandwidth of ${name}`;
    label.append(machineDot(row.machine), element("span", "", name), element("small", "", index === 0 ? "link" : ""));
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
