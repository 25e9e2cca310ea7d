const isCut = data.leftOut.length > 0;
const onThisPage = isCut ? " on this page, which leaves some out" : "";
const shortCommit = (pin) => make("code", { className: "commit" }, pin.commit.slice(0, 10));

function drawLeftOut() {
  byId("left-out").hidden = !isCut;
  byId("left-out").append(
    `To stay small, this page leaves out ${data.leftOut.join("; ")}. `,
    "Searches and lists cover only what it holds, and the totals cover all. For the rest, use ",
    code("benchpin explain"), ", ", code("audit --all"), " or ", code("diff --json"), ".",
  );
}

function ruleCoverage(coverage) {
  const kinds = [
    { rules: coverage.ran, outcome: "ran", tone: "", title: "Ran" },
    { rules: coverage.could_not_run, outcome: "could not run", tone: "error", title: "Could not run" },
    {
      rules: coverage.did_not_run,
      outcome: "did not run",
      tone: "warning",
      title: "Did not run, because benchpin does not know this domain's tools",
    },
  ].filter((kind) => kind.rules.length);
  if (!kinds.length) return "none ran";
  const counts = kinds.map((kind, at) => [at > 0 && "; ", toned(kind.tone, `${kind.rules.length} ${kind.outcome}`)]);
  const names = (kind) => make("p", {}, make("b", {}, `${kind.title}: `), kind.rules.join(", "));
  return fold(counts, () => kinds.map(names));
}

function domainTable() {
  const pin = (source) => [`${source} at `, shortCommit(data.release.sources[source])];
  const header = ["Domain", "Tasks", "Scenarios", "Files", "Size", "From", "Audit rules"];
  return table(header, Object.entries(data.totals.domains), ([name, figures]) => {
    const isDomain = name in data.scenarios;
    return [
      isDomain ? name : quiet(name),
      isDomain && count(figures.tasks),
      isDomain && count(figures.scenarios),
      count(figures.files),
      bytes(figures.size),
      lines((data.sourcesOf[name] ?? []).map(pin)),
      data.rules[name] && ruleCoverage(data.rules[name]),
    ];
  });
}

function sourceTable() {
  if (!data.release) return quiet("This folder has no manifest, so its sources are not known.");
  const usersOf = (source) => Object.keys(data.sourcesOf).filter((domain) => data.sourcesOf[domain].includes(source));
  const header = ["Source", "URL", "Commit", "Used by", "Licence", "Proof"];
  return table(header, Object.entries(data.release.sources), ([name, source]) => [
    name,
    webLink(source.url),
    [code(source.commit), source.ref && quiet(source.ref)],
    lines(usersOf(name)),
    source.license ?? "see the notices",
    source.proof === "git" ? "git" : "listing only",
  ]);
}

function drawGlance() {
  const { totals } = data;
  const inAll = (figure) => sum(Object.values(totals.domains).map((figures) => figures[figure]));
  const figures = tiles(
    countTile(Object.keys(data.scenarios).length, "domain"),
    countTile(inAll("tasks"), "task"),
    countTile(inAll("scenarios"), "scenario"),
    tile(bytes(totals.size), `in ${counted(totals.files, "file")}`),
    countTile(totals.findings.error ?? 0, "open error"),
    countTile(totals.findings.accepted ?? 0, "accepted fault"),
    countTile(totals.findings.warning ?? 0, "warning"),
  );
  byId("glance").append(figures, domainTable(), sourceTable());
}

function drawSizes() {
  const cap = data.release?.max_file_bytes ?? 5e6;
  function bar([path, size]) {
    const share = (100 * size) / cap;
    const fill = make("div", { className: "fill" });
    fill.style.width = `${Math.min(share, 100)}%`;
    const track = make("div", { className: "track" }, fill);
    const figures = make("span", {}, `${bytes(size)} · ${Math.floor(share)}%`);
    return make("div", { className: "bar" }, code(path), track, figures);
  }
  const legend = quiet(`The largest files. The red line is the cap, ${count(cap)} bytes.`);
  byId("sizes").append(legend, ...data.totals.largest.map(bar));
}
