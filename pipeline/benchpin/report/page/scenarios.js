// The search and the list of scenarios.
function searchNamesOf(scenario) {
  const names = namesOf(scenario);
  return [scenario.id, ...names, ...names.map((name) => name.replace(`${scenario.domain}__`, ""))];
}

const searchScenarios = searcher(searchNamesOf, ownTextsOf);
const searchableText = remembered((number) => searchable(textOf(number)));

// A domain's scenarios share most of their prompts, whose words would drown those that tell them apart.
function matchingScenarios(query, domain) {
  const inDomain = scenarios.filter((each) => allows(domain, each.domain));
  const found = searchScenarios(inDomain, query);
  if (found.length) return { found, isInSharedText: false };
  const textsHolding = remembered((term) => remembered((number) => searchableText(number).includes(term)));
  const promptHolds = (scenario, term) => [scenario.user, scenario.agent, scenario.policy].some(textsHolding(term));
  const inSharedTexts = searchScenarios(inDomain, query, promptHolds);
  return { found: inSharedTexts, isInSharedText: inSharedTexts.length > 0 };
}

const opening = (scenario) => ({ section: "scenarios", scenario: scenario.name });

function scenarioRow(scenario) {
  // A name may break after each underscore, so that long ones are shown whole.
  const name = scenario.name.split(/(?<=_)(?!_)/).map((part) => [part, make("wbr")]);
  const row = anchorTo(opening(scenario), name, (event) => {
    go(opening(scenario));
    const isByKeyboard = event.detail === 0;
    // After a click the focus stays, so that the arrow keys go on from here.
    if (isByKeyboard) arriveAt(byId("scenario"));
    else bringIntoView(byId("scenario"));
  });
  row.tabIndex = -1;
  return row;
}

function drawScenarioCount(query, { found, isInSharedText }) {
  const files = query ? filesNamed(query).slice(0, 3) : [];
  byId("scenario-count").replaceChildren(make("span", {},
    `${count(found.length)} of ${counted(scenarios.length, "scenario")}`,
    isInSharedText && ", by words in the agent's prompt or the caller's guidelines",
    files.map((each, at) => [at ? ", " : ". Files: ", fileLink(each.file)])));
}

function insteadOfAScenario(query, name) {
  if (name) return `There is no scenario ${name}${onThisPage}.`;
  const files = query ? filesNamed(query) : [];
  return files.length ? fileTable(files) : `No scenario matches${onThisPage}.`;
}

// The list is one stop for Tab: the open scenario's row, or else the first.
function markOpenRow(box, pages, open) {
  for (const row of box.querySelectorAll("a[tabindex='0']")) Object.assign(row, { tabIndex: -1, ariaCurrent: null });
  if (!pages.items.length) return;
  const position = pages.items.indexOf(open);
  const row = pages.row(Math.max(position, 0));
  Object.assign(row, { tabIndex: 0, ariaCurrent: position >= 0 ? "true" : null });
  // Unlike scrollIntoView, this leaves the page where it is.
  const leastScroll = row.offsetTop + row.offsetHeight - box.clientHeight;
  box.scrollTop = Math.min(Math.max(box.scrollTop, leastScroll), row.offsetTop);
}

function drawScrollCue(box) {
  const hasMoreAbove = box.scrollTop > 1;
  const hasMoreBelow = box.scrollTop + box.clientHeight < box.scrollHeight - 1;
  const sides = [hasMoreAbove && "above", hasMoreBelow && "below"].filter(Boolean);
  byId("scenario-cue").textContent = sides.length ? `More ${sides.join(" and ")}: scroll, or use the arrow keys.` : "";
}

// The focus stays in the list after a click, but it is the scenario that the reader wants to page through.
function scrollThePage(event) {
  const direction = { PageDown: 1, PageUp: -1, " ": event.shiftKey ? -1 : 1 }[event.key];
  if (!direction || event.ctrlKey || event.metaKey || !event.target.matches("a")) return;
  event.preventDefault();
  scrollBy(0, direction * 0.85 * (innerHeight - topOfView()));
}

function drawScenarios() {
  const box = byId("scenario-list");
  let pages;
  choices("scenario-domain", Object.keys(data.scenarios));
  openItems.set("scenario", () => byId("scenario"));

  const listFor = kept((query, domain) => {
    const matches = matchingScenarios(query, domain);
    return { ...matches, pages: new Pages(make("div"), matches.found, scenarioRow, MORE_ROWS) };
  });
  const drawnScenario = remembered(drawScenario);

  view(["search", "scenario-domain"], (query, domain) => {
    const matches = listFor(query, domain);
    pages = matches.pages;
    pages.earlier.tabIndex = pages.more.tabIndex = -1; // The arrow keys reach every row.
    box.replaceChildren(pages.earlier, pages.holder, pages.more);
    box.hidden = !matches.found.length;
    drawScenarioCount(query, matches);
  });
  view(["search", "scenario-domain", "scenario"], (query, domain, name) => {
    const open = name ? scenarioByName.get(name) : pages.items[0];
    byId("scenario").replaceChildren(open ? drawnScenario(open) : insteadOfAScenario(query, name));
    markOpenRow(box, pages, open);
    drawScrollCue(box);
  });

  box.addEventListener("scroll", () => drawScrollCue(box));
  window.addEventListener("resize", () => drawScrollCue(box));
  box.addEventListener("keydown", scrollThePage);
  box.addEventListener("keydown", (event) => {
    const position = pages.start + [...pages.holder.children].indexOf(event.target);
    const next = positionAfter(event, position, pages.items.length);
    if (next === undefined) return;
    event.preventDefault();
    go(opening(pages.items[next]), { replace: true });
    pages.row(next).focus();
  });
}
