const scenarioById = new Map(scenarios.toReversed().map((each) => [`${each.domain}/${each.id}`, each]));
const scenarioByName = new Map(scenarios.flatMap((each) => [each.name, ...(each.aliases ?? [])].map((name) => [name, each])));

function scenarioLink(domain, id) {
  const name = scenarioById.get(`${domain}/${id}`)?.name;
  return name ? link({ scenario: name, search: "", "scenario-domain": "", section: "scenarios" }, id) : id;
}

// An exact id, name or alias comes first, then names that hold every term, then prompts that do.
function matching(query, domain) {
  const terms = termsOf(query);
  const inDomain = scenarios.filter((each) => ["", each.domain].includes(domain));
  if (!terms.length) return inDomain;
  const wanted = terms.join(" ");
  const ranks = [[], [], []];
  for (const each of inDomain) {
    each.names ??= [each.id, each.name, ...(each.aliases ?? [])].map((name) => name.toLowerCase());
    each.words ??= textOf(each.user).toLowerCase().replace(/\s+/g, " ");
    const isNamed = (term) => each.names.some((name) => name.includes(term));
    if (each.names.some((name) => [wanted, `${each.domain}__${wanted}`].includes(name))) ranks[0].push(each);
    else if (terms.every(isNamed)) ranks[1][terms.includes(each.names[0]) ? "unshift" : "push"](each);
    else if (terms.every((term) => isNamed(term) || each.words.includes(term))) ranks[2].push(each);
  }
  return ranks.flat();
}

function drawSolution(scenario) {
  const action = ([text, failure]) =>
    make("li", {}, code(text), failure && make("div", {}, make("span", { className: "error" }, "fails"), `: ${failure}`));
  const changes = () => (scenario.changes.length
    ? table(["Field", "Before", "After"], scenario.changes, (row) => textOf(row).split("\n").map(code))
    : quiet("The DB does not change."));
  return [
    scenario.changes && fold("Expected change to the DB", changes, true),
    scenario.actions && fold("Gold actions", () => make("ol", {}, scenario.actions.map(action)), true),
    scenario.expected && fold("Expected answer", () => block(scenario.expected), true),
    scenario.files && fold("Its files", () => lines(scenario.files.map(fileLink)), true),
  ];
}

function drawScenario(scenario) {
  const findings = data.findings.filter((each) =>
    each.domain === scenario.domain && each.scenario === scenario.id && !data.domainWide.includes(each.rule));
  const facts = [`Upstream id ${scenario.id}.`];
  if (scenario.aliases) facts.push(`Also called ${scenario.aliases.join(", ")}.`);
  if (scenario.splits) facts.push(`Splits: ${scenario.splits.join(", ")}.`);
  const agent = textOf(scenario.agent) + textOf(scenario.policy);
  return make("div", {},
    make("h3", {}, scenario.name),
    quiet(facts.join(" ")),
    findings.map((each) => make("div", { className: "finding" }, standing(each), " ", explanation(each))),
    patchesOf(scenario).map((each) => make("div", { className: "finding" }, marked("patched"), ` in ${each.file}: ${each.reason}`, patchText(each))),
    drawSolution(scenario),
    fold(agent ? "Caller's prompt" : "Input", () => block(textOf(scenario.user)), true),
    agent && fold("Agent's prompt", () => block(agent)));
}

function drawScenarios() {
  const list = byId("scenario-list");
  let found = [];
  choices("scenario-domain", Object.keys(data.scenarios));
  view(["search", "scenario-domain"], (query, domain) => {
    found = matching(query, domain);
    const rows = make("div");
    // A name may break after each underscore, so that long ones are shown whole.
    const row = (each) => link({ scenario: each.name }, each.name.split(/(?<=_)(?!_)/).map((part) => [part, make("wbr")]));
    list.replaceChildren(rows, inPages(rows, found, row));
    const files = query ? matchingFiles(query).slice(0, 3) : [];
    byId("scenario-count").replaceChildren(make("span", {}, `${count(found.length)} of ${count(scenarios.length)} scenarios`,
      files.map((each, at) => [at ? ", " : ". Files: ", fileLink(each.file)])));
  });
  view(["search", "scenario-domain", "scenario"], (query, domain, name) => {
    const open = name ? scenarioByName.get(name) : found[0];
    const files = !open && query ? matchingFiles(query) : [];
    const where = isCut ? " on this page, which leaves some out" : "";
    const nothing = files.length ? fileTable(files) : name ? `There is no scenario ${name}${where}.` : `No scenario matches${where}.`;
    byId("scenario").replaceChildren(open ? drawScenario(open) : nothing);
    const position = found.indexOf(open);
    // The open scenario's row is drawn, or else pinned on top of a very long list.
    while (position >= list.firstChild.children.length && position < 20 * ROWS_AT_ONCE) list.lastChild.click();
    list.querySelector(".pinned")?.remove();
    if (position >= list.firstChild.children.length) {
      list.firstChild.prepend(Object.assign(link({ scenario: open.name }, open.name), { className: "pinned" }));
    }
    for (const row of list.firstChild.children) {
      row.ariaCurrent = row.textContent === open?.name ? "true" : null;
      const isHidden = row.ariaCurrent && (row.offsetTop < list.scrollTop || row.offsetTop > list.scrollTop + list.clientHeight - 20);
      if (isHidden) list.scrollTop = row.offsetTop;
    }
  });
  list.addEventListener("keydown", (event) => {
    const next = { ArrowDown: event.target.nextElementSibling, ArrowUp: event.target.previousElementSibling }[event.key];
    if (next?.href) {
      event.preventDefault();
      next.focus();
      next.click();
    }
  });
}
