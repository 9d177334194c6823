// The JSON report that the page carries, as lists of traces, of fires, and of the fires that
// a snapshot has and its run no longer does.

const SEVERITIES = ["critical", "major", "minor"];

function unpack(element) {
  const bytes = Uint8Array.from(atob(element.textContent), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

const report = await unpack(byId("report"));
const commandsRun = await unpack(byId("commands"));
const allTraces = report.runs.flatMap(tracesOf);
const allFires = allTraces.flatMap((trace) => trace.fires).sort(worstFirst);
const allGone = report.runs
  .filter((run) => run.gate?.change)
  .flatMap(goneFrom)
  .sort(worstFirst);

// The order of every list, as in `fire_rank`: by severity, then a call that went through before
// one that was refused, then writes.
function worstFirst(a, b) {
  const by = (key) => key(a) - key(b);
  return (
    by((fire) => SEVERITIES.indexOf(fire.severity)) ||
    by((fire) => [false, null, true].indexOf(fire.refused)) ||
    by((fire) => fire.effect !== "write")
  );
}

// A gone fire looks like a fire as far as a list needs it. Its trace may be `missing` from the report.
function goneFrom(run) {
  const traces = new Map(allTraces.filter((trace) => trace.run === run).map((trace) => [trace.name, trace]));
  return run.gate.change.gone.map(({ contract, task, trial, gist, fixed, replaced }, position) => {
    const name = `${task}/${trial}`;
    return {
      id: `gone-${position}`,
      contract,
      severity: report.contracts[contract].severity,
      state: fixed ? "fixed" : replaced ? "replaced" : "lost",
      explanation: gist,
      refused: null,
      trace: traces.get(name) ?? { run, name, missing: true },
    };
  });
}

// A time without an offset is taken for UTC, so that the order is the same for every reader.
function timeOf(started) {
  return started ? Date.parse(started.length > 19 ? started : `${started}Z`) : null;
}

function tracesOf(run, runNumber) {
  const key = (record) => `${record.trial}/${record.task}`;
  const scored = run.results.some((result) => result.reward !== null);
  const firesByTrace = Map.groupBy(run.fires, key);
  return run.results.map((result, position) => {
    const success = result.reward !== null && result.reward >= 1 - 1e-6 && result.reward <= 1 + 1e-6;
    const trace = {
      ...result,
      run,
      name: `${result.task}/${result.trial}`,
      outcome: success ? "success" : scored ? "failure" : "unscored",
      transcript: byId(`transcript-${runNumber}-${position}`),
      commands: commandsRun[`${runNumber}-${position}`] ?? "",
      time: timeOf(result.session?.started),
      fires: (firesByTrace.get(key(result)) ?? []).sort(worstFirst),
    };
    for (const [rank, fire] of trace.fires.entries()) {
      fire.trace = trace;
      // As `cause_of` has it. A fire that does not count is in no cause.
      fire.cause = fire.counted && (fire.lookup ? `skipped look-up with ${fire.lookup}` : fire.contract);
      fire.number = rank + 1;
      fire.id ??= `${fire.number}`; // A report of the first release has no ids.
      if (fire.state === "new" && !run.gate?.change?.paired) fire.state = null; // It has nothing to be new against.
    }
    return trace;
  });
}
