// Which fires and traces an address selects.
//
// A filter asks about a trace, a contract or a fire (`about`), and `values` gives what it finds
// there. It passes if one of those is chosen, or none is, where the address says `exclude=NAME`.
// `labels` gives the options their words and their order; without it they are the values found.
// A filter that is `byLinkOnly` has a menu only while it is in use.

const FILTERS = [
  {
    name: "state",
    title: "State",
    about: "fire",
    values: (fire) => [fire.state, fire.wrong && "wrong"],
    labels: {
      new: "New",
      accepted: "Accepted",
      waived: "Waived",
      wrong: "Waived as wrong",
      fixed: "Fixed",
      replaced: "Replaced",
      lost: "Lost",
    },
  },
  {
    name: "severity",
    title: "Severity",
    about: "contract",
    values: (id) => [report.contracts[id]?.severity],
    labels: { critical: "Critical", major: "Major", minor: "Minor" },
  },
  { name: "run", title: "Run", about: "trace", values: (trace) => [trace.run.name] },
  { name: "project", title: "Project", about: "trace", values: (trace) => [trace.session?.project] },
  { name: "task", title: "Task", about: "trace", values: (trace) => [trace.task], byLinkOnly: true },
  { name: "cause", title: "Cause", about: "fire", values: (fire) => [fire.cause], byLinkOnly: true },
  { name: "domain", title: "Domain", about: "trace", values: (trace) => [trace.run.domain] },
  { name: "pack", title: "Pack", about: "contract", values: (id) => [id.split(".")[0]] },
  { name: "contract", title: "Contract", about: "contract", values: (id) => [id] },
  {
    name: "category",
    title: "Category",
    about: "contract",
    values: (id) => [report.contracts[id]?.category],
  },
  { name: "tool", title: "Tool", about: "fire", values: (fire) => [fire.tool] },
  {
    name: "effect",
    title: "Write or read",
    about: "fire",
    values: (fire) => [fire.tool === null ? "message" : (fire.effect ?? "other")],
    labels: { write: "Write", read: "Read", other: "Another tool", message: "A message" },
  },
  {
    name: "call",
    title: "Call",
    about: "fire",
    values: (fire) => [
      fire.partly ? "partly" : { false: "executed", true: "refused", null: fire.tool && "unanswered" }[fire.refused],
    ],
    labels: {
      executed: "Went through",
      partly: "May have run in part",
      refused: "Refused by the tool",
      unanswered: "Got no answer",
    },
  },
  {
    name: "guard",
    title: "Guard",
    about: "fire",
    values: (fire) => [fire.blockable ? "blocks" : "cannot"],
    labels: { blocks: "Would block it", cannot: "Would not block it" },
  },
  {
    name: "outcome",
    title: "Outcome",
    about: "trace",
    values: (trace) => [trace.outcome, trace.cut_off && "cut_off", trace.idle && "idle"],
    labels: {
      success: "Succeeded",
      failure: "Failed",
      unscored: "Not recorded",
      cut_off: "Cut off",
      idle: "Did nothing",
    },
  },
  {
    name: "verdict",
    title: "Verdict",
    about: "trace",
    values: verdictsOf,
    labels: {
      violated: "Violated",
      counted: "Has a fire that counts",
      unknown: "Unknown",
      triggered: "Triggered",
      clean: "Clean",
      unclean: "Not clean",
      blocked: "Has a blocked draft",
      stopped: "A guard would stop it",
      omitted: "No transcript",
    },
  },
  {
    name: "imported",
    title: "Imported score",
    about: "trace",
    values: (trace) =>
      Object.entries(trace.imported ?? {}).map(([name, value]) => (value === true ? name : value)),
  },
];

// Where contracts are chosen, a verdict is about those contracts alone.
function verdictsOf(trace, isChosen = () => true) {
  const violated = trace.violated.some(isChosen);
  const unknown = trace.unknown.some(isChosen);
  const counted = trace.violated.some((id) => isChosen(id) && !trace.excused.includes(id));
  return [
    violated && "violated",
    counted && "counted",
    unknown && "unknown",
    (violated || unknown || trace.passed.some(isChosen)) && "triggered",
    counted || trace.idle ? "unclean" : "clean",
    trace.blocked.some((draft) => draft.contracts.some(isChosen)) && "blocked",
    trace.stop && isChosen(trace.stop.contract) && "stopped",
    !trace.transcript && "omitted",
  ];
}

// A verdict is a trace's and not a fire's, and a snapshot keeps little about a fire.
function filtersOf(address) {
  const view = address.get("view");
  if (view === "gone")
    return FILTERS.filter(
      ({ name, about }) => about === "contract" || ["state", "run", "domain"].includes(name),
    );
  return FILTERS.filter(({ name }) => view === "traces" || name !== "verdict");
}

const firesOf = (address) => (address.get("view") === "gone" ? allGone : allFires);
const filtersInUse = (address) => filtersOf(address).filter(({ name }) => address.has(name));

// A function that says whether a trace, a contract or a fire passes all the filters about it.
function testFor(about, address) {
  const tests = filtersInUse(address)
    .filter((filter) => filter.about === about)
    .map(({ name, values }) => {
      const chosen = new Set(address.getAll(name));
      const excluded = address.has("exclude", name);
      return (...subject) => values(...subject).some((value) => chosen.has(value)) !== excluded;
    });
  return (...subject) => tests.every((test) => test(...subject));
}

// The rows of the list that an address names. Each is a trace, with those of its fires that pass.
// In a list of fires each row has one.
function select(address) {
  const [passesTrace, passesContract, passesFire] = ["trace", "contract", "fire"].map((about) =>
    testFor(about, address),
  );
  const isWanted = (fire) => passesContract(fire.contract) && passesFire(fire);
  const sought = (address.get("find") ?? "").trim().toLowerCase();
  const mentions = (...texts) => texts.some((text) => text?.toLowerCase().includes(sought));
  const namesOf = ({ name, run, session }) => [name, run.name, session?.project, session?.prompt, session?.started];
  const quoted = (fire) => (fire.evidence ?? []).map(({ value }) => value);
  const order = ORDERS.get(address.get("order"));

  if (address.get("view") !== "traces") {
    return firesOf(address)
      .filter((fire) => passesTrace(fire.trace) && isWanted(fire))
      .filter(
        (fire) => !sought || mentions(...namesOf(fire.trace), fire.contract, fire.tool, fire.explanation, fire.id, ...quoted(fire)),
      )
      .map((fire) => ({ trace: fire.trace, fires: [fire] }))
      .sort(order ?? (() => 0));
  }
  const asksAbout = (subject) => filtersInUse(address).some(({ about }) => about === subject);
  const needsFire = asksAbout("fire") || (asksAbout("contract") && !address.has("verdict"));
  return allTraces
    .filter((trace) => passesTrace(trace, passesContract) && (!sought || mentions(...namesOf(trace), trace.commands)))
    .map((trace) => ({ trace, fires: trace.fires.filter(isWanted) }))
    .filter(({ fires }) => fires.length > 0 || !needsFire)
    .sort(order ?? byWorstFire);
}

// A trace without a time comes last either way.
const byTime =
  (direction) =>
  ({ trace: a }, { trace: b }) =>
    present(a.time) && present(b.time) ? direction * (a.time - b.time) : present(b.time) - present(a.time);

const ORDERS = new Map([
  ["fires", (a, b) => b.fires.length - a.fires.length],
  ["task", () => 0],
  ["newest", byTime(-1)],
  ["oldest", byTime(1)],
]);

function byWorstFire({ fires: [a] }, { fires: [b] }) {
  return a && b ? worstFirst(a, b) : Boolean(b) - Boolean(a);
}
