"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const count = (number) => number.toLocaleString("en");
const distinct = (values) => [...new Set(values)];
const statusOf = (finding) => (finding.accepted ? "accepted" : finding.severity);

// Children that are strings become text nodes, so upstream text is never read as HTML.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat());
  return element;
}
const long = (text) => make("span", { className: "long" }, text);
const marked = (word) => make("span", { className: word }, word);
const block = (...content) => make("pre", { tabIndex: 0 }, ...content);

function bytes(size) {
  if (size >= 1e6) return `${(size / 1e6).toFixed(2)} MB`;
  return size >= 1e3 ? `${(size / 1e3).toFixed(1)} kB` : `${size} B`;
}

function table(header, rows) {
  const row = (tag, cells) => make("tr", {}, cells.map((cell) => make(tag, {}, cell)));
  const body = make("tbody", {}, rows.map((cells) => row("td", cells)));
  return make("div", { className: "scroll", tabIndex: 0 }, make("table", {}, make("thead", {}, row("th", header)), body));
}

// Its content is made when it is first opened, which keeps a large release quick.
function fold(title, content, open = false) {
  const details = make("details", { open }, make("summary", {}, title));
  if (open) details.append(...[content()].flat());
  else details.addEventListener("toggle", () => details.append(...[content()].flat()), { once: true });
  return details;
}

function filter(id, values, redraw) {
  byId(id).append(new Option("all", ""), ...distinct(values).sort().map((value) => new Option(value)));
  byId(id).addEventListener("change", redraw);
  return (value) => ["", value].includes(byId(id).value);
}

function drawGlance() {
  const domains = distinct(data.scenarios.map((scenario) => scenario.domain));
  const tasks = (scenarios) => distinct(scenarios.map((each) => `${each.domain}/${each.id}`)).length;
  const size = (files) => bytes(files.reduce((sum, file) => sum + file.size, 0));
  const found = (status) => data.findings.filter((finding) => statusOf(finding) === status).length;
  const tiles = {
    domains: count(domains.length),
    tasks: count(tasks(data.scenarios)),
    scenarios: count(data.scenarios.length),
    [`in ${count(data.files.length)} files`]: size(data.files),
    "open errors": count(found("error")),
    "accepted faults": count(found("accepted")),
    warnings: count(found("warning")),
  };
  const domainRows = domains.map((domain) => {
    const own = data.scenarios.filter((scenario) => scenario.domain === domain);
    return [domain, count(tasks(own)), count(own.length), size(data.files.filter((file) => file.path.startsWith(`${domain}/`)))];
  });
  const sourceRows = Object.entries(data.release?.sources ?? {}).map(([name, source]) => [
    name,
    long(source.url),
    make("code", { title: source.commit }, source.commit.slice(0, 10)),
    source.license ?? "see notices",
    source.proof === "git" ? "git" : "listing only",
  ]);
  byId("title").append(data.release ? ` ${data.release.version}` : "");
  byId("glance").append(
    make("div", { className: "tiles" }, Object.entries(tiles).map(([label, value]) => make("div", {}, make("b", {}, value), label))),
    make("div", { className: "pair" },
      table(["Domain", "Tasks", "Scenarios", "Size"], domainRows),
      table(["Source", "URL", "Commit", "Licence", "Proof"], sourceRows)),
  );
}

function drawSizes() {
  const largest = [...data.files].sort((a, b) => b.size - a.size).slice(0, 10);
  const cap = data.release?.max_file_bytes ?? 5e6;
  const bars = largest.map(({ path, size }) => {
    const share = (100 * size) / cap;
    const fill = make("div", { className: "fill" });
    fill.style.width = `${Math.min(share, 100)}%`;
    return make("div", { className: "bar" },
      make("code", {}, path), make("div", { className: "track" }, fill), make("span", {}, `${bytes(size)} · ${Math.floor(share)}%`));
  });
  byId("sizes").append(make("p", { className: "quiet" }, `The largest files. The red line is the cap, ${count(cap)} bytes.`), ...bars);
}

const findingTable = (findings, status = statusOf) =>
  table(["Status", "Rule", "Domain", "Where", "Finding"], findings.map((each) =>
    [marked(status(each)), each.rule, each.domain, long(each.scenario ?? each.file), long(each.message)]));

function drawFindings() {
  const order = ["error", "accepted", "warning"];
  const findings = [...data.findings].sort((a, b) => order.indexOf(statusOf(a)) - order.indexOf(statusOf(b)));
  const status = filter("finding-status", findings.map(statusOf), redraw);
  const domain = filter("finding-domain", findings.map((each) => each.domain), redraw);
  const rule = filter("finding-rule", findings.map((each) => each.rule), redraw);
  function redraw() {
    const shown = findings.filter((each) => status(statusOf(each)) && domain(each.domain) && rule(each.rule));
    byId("finding-count").textContent = `${count(shown.length)} of ${count(findings.length)} findings`;
    byId("finding-list").replaceChildren(findingTable(shown));
  }
  redraw();
}

function drawScenarios() {
  const list = byId("scenario-list");
  const prompt = (parts) => parts.map((part) => data.texts[part]).join("");
  const searchable = data.scenarios.map((each) => `${each.name} ${each.id} ${prompt(each.user)}`.toLowerCase());
  const domain = filter("scenario-domain", data.scenarios.map((each) => each.domain), search);
  function search() {
    const words = byId("search").value.toLowerCase().split(/\s+/);
    const matches = (each, at) => domain(each.domain) && words.every((word) => searchable[at].includes(word));
    list.replaceChildren(...data.scenarios.flatMap((each, at) => (matches(each, at) ? new Option(each.name, at) : [])));
    list.selectedIndex = 0;
    byId("scenario-count").textContent = `${count(list.length)} of ${count(data.scenarios.length)} scenarios`;
    show();
  }
  function show() {
    const scenario = data.scenarios[list.value];
    if (!scenario) return byId("scenario").replaceChildren("No scenario matches.");
    const findings = data.findings.filter((each) => each.domain === scenario.domain && each.scenario === scenario.id);
    byId("scenario").replaceChildren(
      make("h3", {}, scenario.name),
      make("p", { className: "quiet" }, `Upstream id ${scenario.id}. Scored by ${scenario.signals.join(", ")}.`),
      ...findings.map((each) => make("p", {}, marked(statusOf(each)), ` ${each.message}`)),
      fold("Caller's prompt", () => block(prompt(scenario.user)), true),
      fold("Agent's prompt", () => block(prompt(scenario.agent))),
      fold("Expected change to the DB", () => block(scenario.change.join("\n") || "None is recorded."), true),
    );
  }
  byId("search").addEventListener("input", search);
  list.addEventListener("change", show);
  search();
}

function drawLineage() {
  for (const domain of distinct(data.lineage.map((each) => each.domain))) {
    const own = data.lineage.filter((each) => each.domain === domain);
    const sources = distinct(own.map((each) => each.source).filter(Boolean)).join(", ");
    const rows = () => own.map((each) =>
      [each.source ?? "made here", long(each.inputs), long(each.steps.join("\n") || "copy"), long(each.files.join("\n"))]);
    byId("lineage").append(fold(`${sources} → ${domain} (${own.length} files)`, () =>
      table(["Source", "Upstream path", "Steps", "File"], rows()), byId("lineage").children.length === 1));
  }
}

function drawField(field) {
  if (field.items) return make("div", {}, field.items.map(drawField));
  const tags = { "=": "span", "-": "del", "+": "ins" };
  const value = (key, tag) => (key in field ? [make(tag, {}, JSON.stringify(field[key], null, 1)), "\n"] : []);
  const content = field.words ? field.words.map(([kind, text]) => make(tags[kind], {}, text)) : [...value("old", "del"), ...value("new", "ins")];
  return make("div", {}, make("code", {}, field.path), block(content));
}

function drawChanges(diff) {
  const section = byId("changes");
  section.hidden = byId("changes-link").hidden = false;
  section.append(
    make("p", {}, `${diff.old} → ${diff.new}. Bump: `, marked(diff.bump), diff.scores_comparable ? ". Old scores still compare." : ". Old scores no longer compare."),
    ...diff.pins.map(drawField),
    ...diff.package.map((line) => make("p", {}, line)),
  );
  for (const [name, domain] of Object.entries(diff.domains)) {
    const lists = ["added", "removed", "reworded"].filter((kind) => domain[kind].length);
    section.append(
      make("h3", {}, `${name} `, marked(domain.bump)),
      ...lists.map((kind) => make("p", {}, `${domain[kind].length} ${kind}: ${domain[kind].join(", ")}`)),
      ...domain.shared.map((each) => fold(`${each.file} (${each.status})`, () => each.fields.map(drawField))),
      ...Object.entries(domain.fields).map(([id, fields]) => fold(`Scenario ${id}: ${domain.changed[id].join(", ")}`, () => fields.map(drawField))),
    );
  }
  if (diff.findings.new.length) section.append(make("h3", {}, "New findings"), findingTable(diff.findings.new));
  if (diff.findings.fixed.length) section.append(make("h3", {}, "Fixed findings"), findingTable(diff.findings.fixed, () => "fixed"));
}

if (data.diff) drawChanges(data.diff);
drawGlance();
drawSizes();
drawFindings();
drawScenarios();
drawLineage();
