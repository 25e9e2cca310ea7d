// The head of a diff: its two sides, and whether scores compare. The verdicts come ready with the data.
const VERDICT_TONES = new Map([[true, "good"], [false, "error"], [null, "warning"]]);

const movedSources = (diff) => Object.keys(diff.comparisons);

function sideName(side, diff) {
  const pins = movedSources(diff).map((source) => {
    const pin = side.pins[source];
    return [`, ${source} at `, pin.ref ? [`${pin.ref} (`, shortCommit(pin), ")"] : shortCommit(pin)];
  });
  return [make("b", {}, side.version ?? side.label), pins];
}

function sideTable(diff) {
  function pinOn(side, source) {
    const pin = side.pins[source];
    return pin ? [pin.ref && `${pin.ref} `, code(pin.commit), quiet(pin.url)] : "none";
  }
  function pinRow(source) {
    const comparison = diff.comparisons[source];
    const name = [source, comparison && make("p", {}, webLink(comparison, "upstream's comparison"))];
    return [name, pinOn(diff.old, source), pinOn(diff.new, source)];
  }
  const sources = distinct([...Object.keys(diff.old.pins), ...Object.keys(diff.new.pins)]);
  return table(["What", "Old", "New"], [
    ["Given as", diff.old.label, diff.new.label],
    ["Version", diff.old.version ?? "not known", diff.new.version ?? "not known"],
    ...sources.map(pinRow),
  ]);
}

function verdictTable(diff) {
  function changesOf(name, domain) {
    const filter = { section: "changes", change: "", "change-search": "", "change-kind": "", "change-domain": name };
    const counts = domain.changes.length ? link(filter, domain.counts) : domain.counts;
    return [counts, domain.harmless > 0 && ` (${count(domain.harmless)} harmless)`];
  }
  return table(["Domain", "Verdict", "Changes"], Object.entries(diff.domains), ([name, domain]) => [
    name,
    toned(VERDICT_TONES.get(domain.scoresCompare), domain.verdict),
    changesOf(name, domain),
  ]);
}

function changeTiles(diff) {
  const isNoun = (kind) => kind === "shared file" || NAME_KINDS.includes(kind);
  const kindTile = ([kind, number]) => (isNoun(kind) ? countTile(number, kind) : tile(count(number), kind));
  return tiles(
    Object.entries(diff.counts).map(kindTile),
    countTile(diff.findingCounts.new, "new finding"),
    countTile(diff.findingCounts.fixed, "fixed finding"),
  );
}

// A fixed finding has its task's old id, which another task may have now.
function oldTaskLink(domain, id) {
  const change = data.diff.domains[domain]?.changes.find((each) => each.oldId === id);
  return change?.kind === "removed" ? id : taskLink(domain, change?.id ?? id, id);
}

function drawVerdict(diff) {
  const countedFold = (title, number, content) => number > 0 && fold(`${title} (${count(number)})`, content);
  const patchTable = () =>
    table(["Patch", "Status", "Reason"], diff.patches, (each) => [code(each.name), each.status, each.reason]);
  const scoringCode = ([domain, { files, url }]) =>
    make("p", {}, `${domain}: upstream's scoring code changed: ${files.join(", ")} `, url && webLink(url));
  const isUnmoved = diff.old.version && diff.new.version && !movedSources(diff).length;
  const sides = ["From ", sideName(diff.old, diff), " to ", sideName(diff.new, diff), "."];

  byId("changes").hidden = false;
  byId("verdict").append(make("div", {},
    make("p", { id: "sides" }, sides, isUnmoved && " No pin moved."),
    make("p", {}, "Bump: ", marked(diff.bump), `. ${diff.verdict}`),
    make("div", { id: "domain-verdicts" }, verdictTable(diff)),
    Object.entries(diff.upstreamCode).map(scoringCode),
    diff.remarks.map((remark) => make("p", {}, remark)),
    changeTiles(diff),
    fold("Versions and pins", () => sideTable(diff)),
    countedFold("Patches", diff.patches.length, patchTable),
    countedFold("New findings", diff.findingCounts.new, () => findingTable(diff.findings.new)),
    countedFold("Fixed findings", diff.findingCounts.fixed, () => findingTable(diff.findings.fixed, oldTaskLink))));
}
