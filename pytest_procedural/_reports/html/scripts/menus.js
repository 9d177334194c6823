// The form above a list: a menu of checkboxes for each filter, a search field and the order.

const form = byId("filters");

function optionsOf({ about, values, labels }, address) {
  const subjects = { trace: allTraces, contract: Object.keys(report.contracts), fire: firesOf(address) }[
    about
  ];
  const found = new Set(subjects.flatMap((subject) => values(subject)).filter(Boolean));
  return labels ? Object.keys(labels).filter((value) => found.has(value)) : [...found].sort();
}

const labelOf = ({ labels }, value) => (labels && Object.hasOwn(labels, value) ? labels[value] : value);

const menus = FILTERS.map((filter) => {
  const element = h(
    "details",
    { className: "menu", id: `filter-${filter.name}` },
    h("summary", {}),
    h("fieldset", { ariaLabel: filter.title }),
  );
  element.setAttribute("name", "filter"); // Opening one menu closes the others.
  const menu = { filter, element, options: {} }; // The options are kept for each kind of list.
  element.firstChild.onclick = () => {
    if (element.open) return;
    fillMenu(menu, readAddress());
    element.classList.toggle("leftward", element.offsetLeft > innerWidth / 2);
  };
  byId("menus").append(element);
  return menu;
});

// Beside each option stands the number of rows that it alone would give, under the other filters.
function fillMenu({ filter, element, options }, address) {
  const others = new URLSearchParams(address);
  others.delete(filter.name);
  // With a verdict, a chosen contract lists traces without its fires too. So every verdict is tried.
  if (filter.name === "verdict") {
    for (const verdict of Object.keys(filter.labels)) others.append("verdict", verdict);
    others.delete("exclude", "verdict");
  }
  const rows = select(others);
  const isChosen = testFor("contract", others);
  const valuesIn = {
    trace: ({ trace }) => filter.values(trace, isChosen),
    contract: ({ fires }) => fires.flatMap((fire) => filter.values(fire.contract)),
    fire: ({ fires }) => fires.flatMap(filter.values),
  }[filter.about];
  const found = Map.groupBy(
    rows.flatMap((row) => [...new Set(valuesIn(row))]),
    (value) => value,
  );
  // Under a verdict a contract selects traces without its fires too, so fires do not count its rows.
  const counted = filter.about !== "contract" || !filtersInUse(others).some(({ name }) => name === "verdict");
  const checkbox = (name, value, ...label) =>
    h("label", {}, h("input", { type: "checkbox", name, value, checked: address.has(name, value) }), label);
  const values = [...new Set([...options[address.get("view")], ...address.getAll(filter.name)])];
  const [likely, empty] = [true, false].map((wanted) =>
    values.filter((value) => (found.has(value) || address.has(filter.name, value)) === wanted),
  );
  element.lastChild.replaceChildren(
    checkbox("exclude", filter.name, h("em", {}, "Exclude those ticked")),
    ...[...likely, ...empty].map((value) =>
      checkbox(
        filter.name,
        value,
        h("span", {}, labelOf(filter, value)),
        counted && faint(found.get(value)?.length ?? 0),
      ),
    ),
  );
}

function showFilters(address) {
  const view = address.get("view");
  for (const { filter, element, options } of menus) {
    element.hidden = !filtersOf(address).includes(filter);
    element.hidden ||= Boolean(filter.byLinkOnly) && !address.has(filter.name);
    if (element.hidden) continue;
    options[view] ??= optionsOf(filter, address);
    const chosen = address.getAll(filter.name).map((value) => labelOf(filter, value));
    const words = chosen.length > 2 ? `${chosen.length} ticked` : chosen.join(", ");
    const not = address.has("exclude", filter.name) ? "not " : "";
    element.firstChild.textContent = chosen.length ? `${filter.title}: ${not}${words}` : filter.title;
    element.classList.toggle("in-use", chosen.length > 0);
    element.hidden = options[view].length === 0 && chosen.length === 0;
  }
  const inUse = filtersInUse(address).length;
  byId("unfold").textContent = inUse ? `Filters (${inUse})` : "Filters";
  byId("clear").hidden = !inUse && !address.has("find");
  byId("clear").href = linkTo({ view });
  const { find, order } = form.elements;
  if (find.value !== (address.get("find") ?? "")) find.value = address.get("find") ?? "";
  find.placeholder = view === "traces" ? "Search tasks, runs and commands" : "Search the fires";
  order.value = ORDERS.has(address.get("order")) ? address.get("order") : "";
  const isTimed = view !== "gone" && allTraces.some(({ time }) => time !== null);
  for (const option of [...order.options].slice(1))
    option.hidden = ["newest", "oldest"].includes(option.value) ? !isTimed : view !== "traces";
  order.hidden = view !== "traces" && !isTimed;
}

function closeMenus() {
  for (const { element } of menus) element.open = false;
}

form.onsubmit = (event) => event.preventDefault();

form.oninput = ({ target: { type, name, value, checked } }) => {
  const address = readAddress();
  if (type === "checkbox") {
    if (checked) address.append(name, value);
    else address.delete(name, value);
  } else if (value) address.set(name, value);
  else address.delete(name);
  rewriteAddress(address);
  showList(address);
};

form.onkeydown = ({ key, target }) => {
  if (key !== "Escape") return;
  target.closest(".menu")?.firstChild.focus();
  closeMenus();
};

// A menu closes when the reader clicks elsewhere, or tabs out of the menus.
addEventListener("click", ({ target }) => target.closest(".menu") || closeMenus());
addEventListener(
  "keyup",
  ({ key, target }) => key === "Tab" && !target.closest(".menu[open]") && closeMenus(),
);

// On a narrow screen the menus are folded away behind one button.
byId("unfold").onclick = ({ target }) =>
  target.setAttribute("aria-expanded", form.classList.toggle("unfolded"));
