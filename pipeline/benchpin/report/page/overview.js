const scenarios = Object.entries(data.scenarios).flatMap(([domain, rows]) =>
  rows.map(([name, id, user, agent, policy, rest]) => ({ domain, name, id, user, agent, policy, ...rest })));
const statusOf = (finding) => (finding.accepted ? "accepted" : finding.severity);

function drawGlance() {
  const stored = Object.entries(data.sizes);
  const total = (files) => bytes(files.reduce((sum, [, size]) => sum + size, 0));
  const found = (status) => count(data.findings.filter((finding) => statusOf(finding) === status).length);
  const domains = Object.entries(data.scenarios).map(([name, rows]) => ({
    name,
    scenarios: rows.length,
    tasks: new Set(rows.map((row) => row[1])).size,
    files: stored.filter(([path]) => path.startsWith(`${name}/`)),
  }));
  const rules = ({ ran, could_not_run: failed }) =>
    [make("span", { title: ran.join(", ") }, `${ran.length} ran`), failed.length > 0 && make("span", { className: "error" }, `; ${failed.length} could not`)];
  byId("glance").append(
    tiles({
      domains: count(domains.length),
      tasks: count(domains.reduce((sum, each) => sum + each.tasks, 0)),
      scenarios: count(scenarios.length),
      [`in ${count(stored.length)} files`]: total(stored),
      "open errors": found("error"),
      "accepted faults": found("accepted"),
      warnings: found("warning"),
    }),
    table(["Domain", "Tasks", "Scenarios", "Files", "Size", "Audit rules"], domains, (each) => [
      each.name, count(each.tasks), count(each.scenarios), count(each.files.length), total(each.files),
      data.rules[each.name] && rules(data.rules[each.name]),
    ]),
    data.release ? table(["Source", "URL", "Commit", "Licence", "Proof"], Object.entries(data.release.sources), ([name, source]) => [
      name, webLink(source.url), code(source.commit), source.license ?? "see the notices", source.proof === "git" ? "git" : "listing only",
    ]) : quiet("This folder has no manifest, so its sources are not known."),
  );
}

function drawSizes() {
  const largest = Object.entries(data.sizes).sort((a, b) => b[1] - a[1]).slice(0, 10);
  const cap = data.release?.max_file_bytes ?? 5e6;
  const bars = largest.map(([path, size]) => {
    const share = (100 * size) / cap;
    const fill = make("div", { className: "fill" });
    fill.style.width = `${Math.min(share, 100)}%`;
    return make("div", { className: "bar" },
      code(path), make("div", { className: "track" }, fill), make("span", {}, `${bytes(size)} · ${Math.floor(share)}%`));
  });
  byId("sizes").append(quiet(`The largest files. The red line is the cap, ${count(cap)} bytes.`), ...bars);
}
