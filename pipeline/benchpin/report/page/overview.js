const scenarios = Object.entries(data.scenarios).flatMap(([domain, rows]) =>
  rows.map(([name, id, user, agent, policy, rest]) => ({ domain, name, id, user, agent, policy, ...rest })));
const statusOf = (finding) => (finding.accepted ? "accepted" : finding.severity);
const isCut = data.leftOut.length > 0;

function drawLeftOut() {
  byId("left-out").hidden = !isCut;
  byId("left-out").append(`To stay small, this page leaves out ${data.leftOut.join("; ")}. Searches and lists cover only what it holds, `,
    "and the totals cover all. For the rest, use ", code("benchpin explain"), ", ", code("audit --all"), " or ", code("diff --json"), ".");
}

function drawGlance() {
  const { totals } = data;
  const found = (status) => count(totals.findings[status] ?? 0);
  const domains = Object.entries(totals.domains).map(([name, figures]) => ({ name, ...figures }));
  const inAll = (figure) => count(domains.reduce((sum, each) => sum + each[figure], 0));
  const rules = ({ ran, could_not_run: failed }) =>
    [make("span", { title: ran.join(", ") }, `${ran.length} ran`), failed.length > 0 && make("span", { className: "error" }, `; ${failed.length} could not`)];
  byId("glance").append(
    tiles({
      domains: count(domains.length),
      tasks: inAll("tasks"),
      scenarios: inAll("scenarios"),
      [`in ${count(totals.files)} files`]: bytes(totals.size),
      "open errors": found("error"),
      "accepted faults": found("accepted"),
      warnings: found("warning"),
    }),
    table(["Domain", "Tasks", "Scenarios", "Files", "Size", "Audit rules"], domains, (each) => [
      each.name, count(each.tasks), count(each.scenarios), count(each.files), bytes(each.size),
      data.rules[each.name] && rules(data.rules[each.name]),
    ]),
    data.release ? table(["Source", "URL", "Commit", "Licence", "Proof"], Object.entries(data.release.sources), ([name, source]) => [
      name, webLink(source.url), code(source.commit), source.license ?? "see the notices", source.proof === "git" ? "git" : "listing only",
    ]) : quiet("This folder has no manifest, so its sources are not known."),
  );
}

function drawSizes() {
  const cap = data.release?.max_file_bytes ?? 5e6;
  const bars = data.totals.largest.map(([path, size]) => {
    const share = (100 * size) / cap;
    const fill = make("div", { className: "fill" });
    fill.style.width = `${Math.min(share, 100)}%`;
    return make("div", { className: "bar" },
      code(path), make("div", { className: "track" }, fill), make("span", {}, `${bytes(size)} · ${Math.floor(share)}%`));
  });
  byId("sizes").append(quiet(`The largest files. The red line is the cap, ${count(cap)} bytes.`), ...bars);
}
