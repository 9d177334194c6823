// The lists of fires, of traces and of gone fires. They share one view, and come a page at a time.

const PAGE = 100;
let listed = { address: null, rows: [] };

const LISTS = {
  fires: {
    title: "Fires",
    heads: ["Severity", "Fire", "Tool", "Trace"],
    cells: fireCells,
    summary: fireSummary,
  },
  traces: {
    title: "Traces",
    heads: ["Trace", "Run", "Outcome", "Fires"],
    cells: traceCells,
    summary: traceSummary,
  },
  gone: { title: "Gone fires", heads: ["Severity", "Fire", "Trace"], cells: goneCells, summary: goneSummary },
};
const listAt = (address) => LISTS[address.get("view")];
const isList = (address) => Object.hasOwn(LISTS, address.get("view"));

function showList(address) {
  showFilters(address);
  if (`${listed.address}` === `${address}`) return; // Coming back keeps the rows that were added.
  listed = { address, rows: select(address) };
  const { title, heads, summary } = listAt(address);
  byId("list").querySelector("h1").textContent = title;
  byId("list").querySelector("table").className = `list ${address.get("view")}`;
  byId("heads").replaceChildren(...heads.map((head) => h("th", { scope: "col" }, head)));
  byId("found").textContent = summary(listed.rows);
  byId("rows").replaceChildren();
  showRows(PAGE);
}

// Adds rows until `count` are shown.
function showRows(count) {
  const { address, rows } = listed;
  const body = byId("rows");
  for (const row of rows.slice(body.children.length, count))
    body.append(h("tr", {}, listAt(address).cells(row, `${address}`)));
  byId("more").hidden = body.children.length === rows.length;
}

// The first link of the row at this position, which is shown if it was not.
function linkOfRow(position) {
  showRows(Math.ceil((position + 1) / PAGE) * PAGE);
  return byId("rows").children[position]?.querySelector("a");
}

byId("more").onclick = () => linkOfRow(byId("rows").children.length)?.focus();

function fireSummary(rows) {
  const traces = Map.groupBy(rows, ({ trace }) => trace);
  const callsIn = (own) => new Set(own.map(({ fires: [fire] }) => `${fire.message}/${fire.call}`)).size;
  const onCalls = rows.length > 0 && rows.every(({ fires: [fire] }) => fire.call !== null);
  const calls = onCalls
    ? ` on ${plural(
        [...traces.values()].reduce((sum, own) => sum + callsIn(own), 0),
        "call",
      )}`
    : "";
  return `${rows.length} of ${plural(allFires.length, "fire")},${calls} in ${plural(traces.size, "trace")}.`;
}

// An explanation starts with the contract's sentence, which a list need not repeat in each row.
const particulars = ({ contract, explanation }) =>
  explanation.replace(report.contracts[contract].says, "").trim() || explanation;

function fireCells({ trace, fires: [fire] }, from) {
  return [
    h("td", {}, severityTag(fire), stateTag(fire)),
    h(
      "th",
      { scope: "row" },
      h("a", { href: traceLink(trace, fire, from) }, code(fire.contract)),
      h("span", { className: "says" }, prose(particulars(fire))),
    ),
    h(
      "td",
      {},
      fire.tool === null
        ? faint("a message")
        : [h("div", {}, code(fire.tool)), fire.effect && tag("", fire.effect), callTag(fire)],
    ),
    h("td", {}, h("div", {}, trace.name, faint(`, message ${fire.message}`)), faint(dotted([trace.run.name, whenAndWhere(trace)]))),
  ];
}

function goneSummary(rows) {
  return `${rows.length} of ${plural(allGone.length, "fire")} that a snapshot has and its run no longer does.`;
}

function goneCells({ trace, fires: [fire] }, from) {
  const name = code(fire.contract);
  return [
    h("td", {}, severityTag(fire), stateTag(fire)),
    h(
      "th",
      { scope: "row" },
      trace.missing ? name : h("a", { href: traceLink(trace, fire, from) }, name),
      h("span", { className: "says" }, prose(fire.explanation)),
    ),
    h(
      "td",
      {},
      h("div", {}, trace.name, trace.missing && faint(", not in this report")),
      faint(trace.run.name),
    ),
  ];
}

function traceSummary(rows) {
  const fires = rows.reduce((sum, row) => sum + row.fires.length, 0);
  return `${rows.length} of ${plural(allTraces.length, "trace")}, with ${plural(fires, "fire")}.`;
}

// A trace's fires take one line for each contract, so that none has to be left out.
function traceCells({ trace, fires }, from) {
  const line = (alike) =>
    h(
      "div",
      {},
      severityTag(alike[0]),
      h("a", { href: traceLink(trace, alike[0], from) }, code(alike[0].contract)),
      alike.length > 1 && faint(` × ${alike.length}`),
      " ",
      stateTag(alike[0]),
      callTag(alike[0]),
    );
  return [
    h("th", { scope: "row" }, h("a", { href: traceLink(trace, null, from) }, trace.name), sessionLines(trace)),
    h("td", {}, trace.run.name),
    h("td", {}, outcomeTags(trace)),
    h(
      "td",
      {},
      [...Map.groupBy(fires, (fire) => `${fire.contract} ${fire.state} ${fire.refused}`).values()].map(line),
      trace.fires.length === 0 && faint("none "),
      trace.unknown.length > 0 && tag("warn", `? ${trace.unknown.length} unknown`),
      trace.blocked.length > 0 && tag("held", `${plural(trace.blocked.length, "draft")} blocked`),
      !trace.transcript && tag("", "no transcript"),
    ),
  ];
}
