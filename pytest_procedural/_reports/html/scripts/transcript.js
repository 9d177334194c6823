// A conversation, with each fire at its message and its evidence marked where the agent saw it.

const FOLD_OVER = 240;
const SPEAKERS = { agent: "Agent", user: "User", tool: "Result" };

// `opened` holds the `trace`, the `fire` that the address names, and `linkToFire`.
function conversation(opened, transcript) {
  const { trace } = opened;
  const entries = transcript?.entries ?? [];
  const citations = trace.fires.flatMap((fire) =>
    fire.evidence.map((evidence) => cite(entries, fire, evidence)),
  );
  const citationsAt = Map.groupBy(citations, ({ entry }) => entry);
  const citationsOf = Map.groupBy(citations, ({ fire }) => fire);
  const firesAt = Map.groupBy(trace.fires, (fire) => entryOfFire(entries, fire));
  const draftsBefore = Map.groupBy(
    trace.blocked.map((draft, position) => ({ ...draft, ...transcript?.drafts[position] })),
    (draft) => entries.find((entry) => entry.index >= draft.message),
  );
  const card = (fire) => fireCard(opened, fire, citationsOf.get(fire) ?? []);
  const unknownsAt = Map.groupBy([...new Set([...trace.unknown, ...trace.unaccepted])], (id) => entries.find(({ index }) => index === placeOfUnknown(trace, id)));
  const mainAgent = entries.find((entry) => entry.by === "agent")?.agent;
  return h(
    "div",
    { className: "conversation" },
    !transcript &&
      h(
        "p",
        { className: "notice" },
        "The transcript is not in this file. ",
        code("procedural show"),
        " prints it.",
      ),
    transcript?.ticket && turn({ kind: "user", who: "Ticket" }, h("p", {}, transcript.ticket)),
    unknownsAt.get(undefined)?.map((id) => unknownCard(opened, id)),
    entries.map((entry) => [
      draftsBefore.get(entry)?.map(blockedDraft),
      entryTurn(opened, entry, {
        fires: firesAt.get(entry) ?? [],
        citations: citationsAt.get(entry) ?? [],
        card,
        unknowns: unknownsAt.get(entry) ?? [],
        subAgent: entry.delegated ? "sub-agent" : entry.agent !== mainAgent && entry.agent,
      }),
    ]),
    draftsBefore.get(undefined)?.map(blockedDraft),
    firesAt.get(undefined)?.map(card),
  );
}

const turn = ({ kind, index, who }, ...body) =>
  h(
    "article",
    { className: `turn ${kind}`, tabIndex: -1 },
    h("div", { className: "who" }, faint(index), " ", who),
    h("div", { className: "body" }, body),
  );

function entryTurn(opened, entry, { fires, citations, card, unknowns, subAgent }) {
  const text = (owner, key, from, to) => marked(owner, key, citations, opened.fire, from, to);
  const forOthers = Map.groupBy(
    citations.filter(({ fire }) => !fires.includes(fire)),
    ({ fire }) => fire,
  );
  const calls = entry.calls ?? [];
  const result = () =>
    h(
      "details",
      { open: citations.length > 0 || fires.length > 0 || entry.text.length <= FOLD_OVER },
      h(
        "summary",
        {},
        code(entry.tool ? text(entry, "tool") : "no call"),
        " ",
        entry.failed && tag("warn", "error"),
        entry.tool && h("span", { className: "gist" }, `of message ${entry.asked}: `, code(entry.gist)),
      ),
      h("pre", {}, text(entry, "text")),
    );
  const kind = [entry.by, subAgent && "delegated", fires.length > 0 && "fired", forOthers.size > 0 && "cited"]
    .filter(Boolean)
    .join(" ");
  const element = turn(
    { kind, index: entry.index, who: SPEAKERS[entry.by] },
    subAgent && h("p", {}, tag("held", subAgent)),
    entry.by === "tool" ? result() : entry.text && h("p", {}, text(entry, "text")),
    calls.map((call, position) => [
      callView(call, text, citations.some(({ spans }) => spans.some(({ owner }) => owner === call))),
      fires.filter((fire) => fire.call === position).map(card),
    ]),
    fires.filter((fire) => !calls[fire.call]).map(card),
    unknowns.map((id) => unknownCard(opened, id)),
    [...forOthers].map(([fire, cited]) =>
      h(
        "p",
        { className: "citation" },
        h("a", { href: opened.linkToFire(fire) }, `◆ Evidence for fire ${fire.number}`),
        " ",
        code(cited.map(({ name }) => name).join(", ")),
      ),
    ),
  );
  element.dataset.index = entry.index;
  return element;
}

function blockedDraft(draft) {
  return turn(
    { kind: "draft", who: "Draft" },
    h(
      "p",
      {},
      tag("held", "⊘ blocked, never ran"),
      dotted([...draft.contracts, ...spent(draft.cost, draft.seconds)]),
    ),
    draft.text && h("p", {}, draft.text),
    (draft.calls ?? draft.tools.map((tool) => ({ tool }))).map((call) => callView(call)),
    h("p", { className: "aside" }, `The guard answered: ${draft.feedback}`),
  );
}

function fireCard(opened, fire, citations) {
  const { source } = report.contracts[fire.contract];
  return h(
    "div",
    { className: `fire is-${fire.severity}${fire === opened.fire ? " chosen" : ""}`, tabIndex: -1 },
    h(
      "p",
      {},
      h("a", { href: opened.linkToFire(fire), className: "strong" }, `▲ Fire ${fire.number}`),
      " ",
      code(fire.contract),
      " ",
      severityTag(fire),
      stateTag(fire),
      callTag(fire),
      fire.at_end && tag("warn", "still owed at the end"),
      fire.judged && tag("", "judged by a model"),
    ),
    h("p", {}, prose(fire.explanation)),
    citations.map(evidenceLine),
    fire.reason && h("p", { className: "aside reason" }, `The gate says: ${fire.reason}.`),
    fire.hint && h("p", { className: "aside" }, prose(fire.hint)),
    h("p", { className: "aside" }, dotted([source && `Source: ${source}`, `Id: ${fire.id}`])),
    fire.state !== "waived" && fire.id !== `${fire.number}` && waiverLine(opened.trace, fire.contract, `fire=${fire.id}`),
  );
}

// A reason that is about one message starts with its number.
const placeOfUnknown = (trace, id) => Number(trace.reasons[id]?.match(/^message (\d+)/)?.[1]);

function unknownCard({ trace, unknown }, id) {
  return h(
    "div",
    { className: `undecided${id === unknown ? " chosen" : ""}`, tabIndex: -1 },
    h("p", {}, h("b", {}, "? Unknown"), " ", code(id), " ", trace.unaccepted.includes(id) && tag("bad", "not accepted")),
    h("p", {}, prose(report.contracts[id].says)),
    h("p", { className: "aside" }, prose(`Why: ${trace.reasons[id]}. ${trace.remedies[id] ?? ""}`)),
    trace.unaccepted.includes(id) && waiverLine(trace, id, "verdict=unknown"),
  );
}

function evidenceLine(citation) {
  const { name, value, message, entry, quoted } = citation;
  const onclick = () => {
    const { mark } = citation;
    const folded = mark.closest("details");
    if (folded) folded.open = true;
    jumpTo(mark, { focus: mark.closest(".turn") });
  };
  const place = entry
    ? h("button", { type: "button", className: "jump", onclick }, `message ${message}`)
    : `message ${message}`;
  return h(
    "p",
    { className: "evidence" },
    code(value === null ? `${name} was never seen` : `${name} = ${value}`),
    message !== null && faint(entry && !quoted ? " worked out at " : " from ", place),
  );
}
