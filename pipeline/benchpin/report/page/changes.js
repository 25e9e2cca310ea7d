// The list of a diff's changes.
const EFFECT_TONES = { harmless: "good", "can move scores": "error", "not known": "warning" };
// The kinds whose id is that of a task in this release, and those whose id is a scenario's name or alias.
const TASK_KINDS = ["added", "changed", "reworded", "moved"];
const NAME_KINDS = ["affected name", "new name"];
const CONTEXT = 150;

const shownValue = (value) => JSON.stringify(value, null, 1);
// Two lists are shown by the items in which they differ.
const shownFields = (change) => (change.fields ?? []).flatMap((field) => field.items ?? [field]);
const scenariosChanged = (change) => (TASK_KINDS.includes(change.kind) ? scenariosOf(change.domain, change.id) : []);
const isPatched = (change) => scenariosChanged(change).flatMap(patchesOf).some((patch) => patch.record === change.id);
const notesOn = (change) => [change.isByHand && "hand-authored", isPatched(change) && "patched"].filter(Boolean);
const partsOf = (change) => change.parts?.length > 0 && `Differs for a harness: ${change.parts.join(", ")}`;

function changesIn(diff) {
  const changes = Object.entries(diff.domains).flatMap(([domain, own]) => own.changes.map((change) => {
    const hasValues = change.kind === "changed" && Object.hasOwn(own.fields, change.id);
    const fields = hasValues ? own.fields[change.id] : change.fields;
    return { ...change, domain, fields, key: `${domain}/${change.kind}/${change.id}` };
  }));
  // One shared file can affect every name of its domain, and those must not bury the next domain's changes.
  return changes.sort((one, other) => NAME_KINDS.includes(one.kind) - NAME_KINDS.includes(other.kind));
}

function namesOfChange(change) {
  if (NAME_KINDS.includes(change.kind)) {
    const scenario = scenarioByName.get(change.id);
    return scenario ? searchNamesOf(scenario) : [change.id];
  }
  const path = change.kind === "shared file" ? `${change.domain}/${change.id}` : `${change.domain}__${change.id}`;
  return [change.id, path, ...(change.oldNames ?? []), ...scenariosChanged(change).flatMap(searchNamesOf)];
}

function textsOfChange(change) {
  const values = (field) => (field.words ? [field.old, field.new] : [field.old, field.new].map(shownValue));
  const fields = shownFields(change).map((field) => [field.path, field.label, values(field)]);
  return [change.domain, change.kind, change.effect, change.summary, change.parts, notesOn(change), fields];
}

const searchChanges = searcher(namesOfChange, textsOfChange);

// A long text would bury its few changed words, so the middle of what was kept waits behind a fold.
function keptText(text) {
  if (text.length < 4 * CONTEXT) return text;
  const start = text.indexOf(" ", CONTEXT);
  const end = text.lastIndexOf(" ", text.length - CONTEXT);
  if (start < 0 || end - start < CONTEXT) return text;
  const middle = text.slice(start, end);
  return [text.slice(0, start), fold(`${counted(middle.length, "character")} with no change`, () => middle), text.slice(end)];
}

function drawField(field) {
  const run = ([kind, text]) => (kind === "=" ? keptText(text) : make(kind === "-" ? "del" : "ins", {}, text));
  const value = (side, tag) => side in field && [make(tag, {}, shownValue(field[side])), "\n"];
  return [code(field.label ?? field.path), block(field.words ? field.words.map(run) : [value("old", "del"), value("new", "ins")])];
}

function subjectOf(change) {
  if (change.kind === "shared file") return fileLink(`${change.domain}/${change.id}`, change.id);
  if (NAME_KINDS.includes(change.kind)) return scenarioLink(change.id);
  return TASK_KINDS.includes(change.kind) ? taskLink(change.domain, change.id) : change.id;
}

const openingChange = (change) => ({ section: "changes", change: change.key });

function detailsOf(change) {
  const parts = partsOf(change) && quiet(partsOf(change));
  if (!change.fields?.length) return [change.summary, parts];
  const details = fold(change.summary, () => list(shownFields(change), drawField));
  // The address follows, so that it can be copied.
  details.firstChild.addEventListener("click", (event) => {
    if (!details.open) {
      event.preventDefault();
      details.open = true;
      go(openingChange(change));
    } else if (current().get("change") === change.key) {
      go({ change: "", section: "changes" }, { replace: true });
    }
  });
  return [parts, details];
}

function changeCells(change) {
  const address = link(openingChange(change), "link");
  address.ariaLabel = `link to this change: ${change.domain}, ${change.kind} ${change.id}`;
  return [
    change.domain,
    change.kind,
    [subjectOf(change), notesOn(change).map((note) => quiet(note))],
    toned(EFFECT_TONES[change.effect] ?? "", change.effect),
    detailsOf(change),
    address,
  ];
}

function drawChanges(diff) {
  const changes = changesIn(diff);
  const filters = ["change-search", "change-domain", "change-kind"];
  let pages;
  let openRow;
  choices("change-domain", Object.keys(diff.domains));
  choices("change-kind", changes.map((change) => change.kind));
  openItems.set("change", () => openRow ?? byId("change-browser"));

  const tableFor = kept((query, domain, kind) => {
    const chosen = changes.filter((change) => allows(domain, change.domain) && allows(kind, change.kind));
    return table(["Domain", "Kind", "What", "Effect", "Details", "Link"], searchChanges(chosen, query), changeCells);
  });

  view(filters, (query, domain, kind) => {
    const drawn = tableFor(query, domain, kind);
    pages = drawn.pages;
    byId("change-count").textContent = `${count(pages.items.length)} of ${counted(changes.length, "change")}`;
    byId("change-list").replaceChildren(drawn);
  });
  view([...filters, "change"], (query, domain, kind, key) => {
    const position = pages.items.findIndex((change) => change.key === key);
    openRow?.removeAttribute("aria-current");
    openRow = position >= 0 ? pages.row(position) : undefined;
    openRow?.setAttribute("aria-current", "true");
    openRow?.querySelector("details")?.setAttribute("open", "");
    byId("change-missing").textContent = key && !openRow ? `There is no change ${key} in this list${onThisPage}.` : "";
  });
}
