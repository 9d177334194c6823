// The view of one trace: a bar that stays at the top, the list of its findings, and its transcript.

const findTrace = (address) =>
  allTraces.find(
    ({ run, task, trial }) =>
      run.name === address.get("run") && task === address.get("task") && `${trial}` === address.get("trial"),
  );

// The list that the reader came from. A link that names none belongs to the whole list of its kind.
function listBehind(address) {
  const from = new URLSearchParams(address.get("from") ?? "");
  return isList(from) ? from : new URLSearchParams({ view: address.has("fire") ? "fires" : "traces" });
}

// The open fire's row in a list. Failing that, the first row of its trace, or -1.
function positionIn(rows, address) {
  const trace = findTrace(address);
  const ofFire = rows.findIndex(
    (row) => row.trace === trace && row.fires.some(({ id }) => id === address.get("fire")),
  );
  return ofFire >= 0 ? ofFire : rows.findIndex((row) => row.trace === trace);
}

async function traceView(address) {
  const trace = findTrace(address);
  if (!trace) return h("h1", { tabIndex: -1 }, "This report holds no such trace");
  const transcript = trace.transcript ? await unpack(trace.transcript) : null;
  const wanted = address.get("fire");
  const gone = allGone.filter((fire) => fire.trace === trace);
  const isStale = wanted && ![...trace.fires, ...gone].some(({ id }) => id === wanted);
  const opened = {
    trace,
    fire: trace.fires.find(({ id }) => id === wanted),
    unknown: address.get("unknown"),
    linkToUnknown: (id) => `${traceLink(trace, null, `${listBehind(address)}`)}&${new URLSearchParams({ unknown: id })}`,
    linkToFire: (fire) => traceLink(trace, fire, `${listBehind(address)}`),
  };
  return h(
    "div",
    {},
    topBar(trace, address),
    // The bar cuts a long name short.
    h("p", { className: "names" }, `${trace.run.name}::${trace.name}`),
    trace.session?.prompt && h("p", { className: "first-prompt" }, trace.session.prompt),
    h(
      "p",
      { className: "lede" },
      outcomeTags(trace),
      dotted([
        whenAndWhere(trace),
        trace.reward !== null && `reward ${trace.reward}`,
        trace.ending && `ended by ${trace.ending}`,
        ...spent(trace.cost, trace.duration),
        trace.source && `trial ${trace.source[1]} of ${trace.source[0]}`,
      ]),
    ),
    isStale && h("p", { className: "notice warn" }, `This trace has no fire ${wanted}.`),
    gone.length > 0 && goneNotice(gone),
    h("div", { className: "columns" }, findings(opened), conversation(opened, transcript)),
  );
}

function goneNotice(gone) {
  const item = (fire) =>
    h("li", {}, stateTag(fire), code(fire.contract), fire.explanation && prose(`: ${fire.explanation}`));
  return h(
    "section",
    { className: "notice gone" },
    h("h2", {}, "In the snapshot, and gone from this trace"),
    h("ul", {}, gone.map(item)),
  );
}

function topBar(trace, address) {
  const list = listBehind(address);
  const rows = select(list).filter((row) => !row.trace.missing);
  const position = positionIn(rows, address);
  const step = (offset, id, text) => {
    const row = position >= 0 && rows[position + offset];
    return row ? h("a", { id, href: traceLink(row.trace, row.fires[0], `${list}`) }, text) : faint(text);
  };
  return h(
    "div",
    { className: "top-bar" },
    h("h1", { tabIndex: -1 }, `Task ${trace.task}, trial ${trace.trial}`),
    h("a", { className: "run", href: linkTo({ view: "run", run: trace.run.name }) }, trace.run.name),
    h(
      "nav",
      { ariaLabel: "The list" },
      h("a", { href: `#${list}` }, `← ${listAt(list).title}`),
      position >= 0 && h("span", { id: "position" }, `${position + 1} of ${rows.length}`),
      step(-1, "previous", "Previous"),
      step(1, "next", "Next"),
    ),
  );
}

function findings({ trace, fire: openFire, linkToFire, linkToUnknown }) {
  const list = (title, name, items) => items.length > 0 && [h("h2", {}, title), h(name, {}, items)];
  const fireItem = (fire) =>
    h(
      "li",
      { ariaCurrent: fire === openFire ? "true" : null },
      h("a", { href: linkToFire(fire) }, code(fire.contract)),
      h("div", {}, severityTag(fire), stateTag(fire), callTag(fire), faint(`at ${fire.message}`)),
    );
  const { stop } = trace;
  return h(
    "aside",
    {},
    list("Fires", "ol", trace.fires.map(fireItem)) || h("h2", {}, "No fires"),
    list(
      "Unknown",
      "ul",
      trace.unknown.map((id) =>
        h(
          "li",
          {},
          h("a", { href: linkToUnknown(id) }, code(id)),
          h("span", { className: "says" }, prose(report.contracts[id].says)),
        ),
      ),
    ),
    list(
      "Imported scores",
      "ul",
      Object.entries(trace.imported ?? {}).map((pair) => h("li", {}, pair.join(": "))),
    ),
    stop &&
      h(
        "p",
        { className: "aside" },
        `A guard would first have blocked message ${stop.message}. After it the agent made ` +
          `${plural(stop.calls_after, "call")}, with ${plural(stop.writes_after, "known write")}. ` +
          "What it would have done instead is not known.",
      ),
    trace.passed.length > 0 &&
      h(
        "details",
        {},
        h("summary", {}, `${plural(trace.passed.length, "contract")} passed`),
        h(
          "ul",
          {},
          trace.passed.map((id) => h("li", {}, code(id))),
        ),
      ),
  );
}
