// Keeps the way to any figure short. A table of figures is one stop for Tab, and the arrow keys
// move inside it. A row of buttons under the heading jumps to each section.

const CONTROLS = "a, button";
const GRIDS = "table.figures, .worst table, .causes table, .cards";

for (const grid of document.querySelectorAll(GRIDS)) {
  if (grid.tBodies) grid.role = "grid";
  for (const control of grid.querySelectorAll(CONTROLS)) control.tabIndex = -1;
  const first = grid.querySelector("tbody a") ?? grid.querySelector(CONTROLS);
  if (first) first.tabIndex = 0;
}

// Tab comes back to the control that last had the focus.
addEventListener("focusin", ({ target }) => {
  const grid = target.closest(GRIDS);
  if (!grid) return;
  for (const control of grid.querySelectorAll('[tabindex="0"]')) control.tabIndex = -1;
  target.tabIndex = 0;
});

addEventListener("keydown", (event) => {
  const grid = event.target.closest(GRIDS);
  if (!grid || event.altKey || event.ctrlKey || event.metaKey) return;
  const next = neighbour(grid, event.target, event.key);
  if (!next) return;
  event.preventDefault();
  next.focus();
});

// A cell without a link, such as a 0, is passed over.
function neighbour(grid, control, key) {
  const cell = control.closest("th, td");
  const across = [...(cell?.parentElement ?? grid).querySelectorAll(CONTROLS)];
  const inColumn = (row) =>
    row === cell.parentElement ? control : row.cells[cell.cellIndex]?.querySelector(CONTROLS);
  const down = cell ? [...grid.rows].map(inColumn).filter(Boolean) : across;
  const beside = (line, offset) => line[line.indexOf(control) + offset];
  return {
    ArrowLeft: beside(across, -1),
    ArrowRight: beside(across, 1),
    ArrowUp: beside(down, -1),
    ArrowDown: beside(down, 1),
    Home: across[0],
    End: across.at(-1),
    PageUp: down[0],
    PageDown: down.at(-1),
  }[key];
}

for (const contents of document.querySelectorAll(".contents")) {
  for (const section of contents.closest(".view").querySelectorAll("section[data-title]")) {
    section.tabIndex = -1;
    const onclick = () => jumpTo(section, { block: "start" });
    contents.append(h("button", { type: "button", onclick }, section.dataset.title));
  }
}
