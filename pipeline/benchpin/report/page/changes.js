function drawField(field) {
  if (field.items) return field.items.map(drawField);
  const tags = { "=": "span", "-": "del", "+": "ins" };
  const value = (key, tag) => key in field && [make(tag, {}, JSON.stringify(field[key], null, 1)), "\n"];
  const content = field.words ? field.words.map(([kind, text]) => make(tags[kind], {}, text)) : [value("old", "del"), value("new", "ins")];
  return make("div", {}, code(field.path), block(content));
}

function changeRows(diff) {
  return Object.entries(diff.domains).flatMap(([domain, own]) => {
    const row = (kind, id, more) => ({ domain, kind, id, isByHand: own.hand_authored.includes(id), ...more });
    const named = Object.entries(own.affected).filter(([name]) => !own.changed[scenarioByName.get(name)?.id]);
    const byParts = Map.groupBy(named, ([, parts]) => parts.join(", "));
    return [
      ...["added", "removed", "reworded"].flatMap((kind) => own[kind].map((id) => row(kind, id))),
      ...Object.entries(own.changed).map(([id, paths]) => row("changed", id, { fields: own.fields[id], summary: paths.join(", ") })),
      ...own.shared.map((each) => row("shared file", "", { file: `${domain}/${each.file}`, fields: each.fields, summary: each.status })),
      ...[...byParts].map(([parts, names]) => row("affected", "", { names: names.map(([name]) => name), summary: parts })),
    ];
  });
}

function changeCells(row) {
  const subject = row.names ? `${count(row.names.length)} names` : row.file ? fileLink(row.file) : scenarioLink(row.domain, row.id);
  const content = row.names ? () => row.names.join(", ") : row.fields?.length && (() => row.fields.map(drawField));
  const summary = row.summary?.length > 160 ? `${row.summary.slice(0, 160)} …` : row.summary;
  return [row.domain, row.kind, [subject, row.isByHand && quiet("hand-authored")], content ? fold(summary, content) : summary];
}

function drawChanges(diff) {
  const rows = changeRows(diff);
  const findings = (title, found) => found.length > 0 && fold(`${title} (${count(found.length)})`, () => findingTable(collapsed(found)));
  byId("changes").hidden = false;
  byId("verdict").append(make("div", {},
    make("p", {}, `${diff.old} → ${diff.new}. Bump: `, marked(diff.bump), `. ${diff.verdict}`),
    tiles(Object.fromEntries(Object.entries(diff.counts).map(([kind, number]) => [kind, count(number)]))),
    Object.entries(diff.upstream_code).map(([domain, { files, url }]) =>
      make("p", {}, `${domain}: upstream's scoring code changed: ${files.join(", ")} `, url && webLink(url))),
    [...diff.package, ...diff.caveats].map((line) => make("p", {}, line)),
    diff.patches.length > 0 && fold(`Patches (${count(diff.patches.length)})`, () =>
      table(["Patch", "Status", "Reason"], diff.patches, (each) => [code(each.name), each.status, each.reason])),
    diff.pins.length > 0 && fold(`Pins (${diff.pins.length})`, () => diff.pins.map(drawField)),
    findings("New findings", diff.findings.new),
    findings("Fixed findings", diff.findings.fixed)));
  choices("change-domain", Object.keys(diff.domains));
  choices("change-kind", rows.map((row) => row.kind));
  view(["change-search", "change-domain", "change-kind"], (query, domain, kind) => {
    const holds = (row) => termsOf(query).every((term) => JSON.stringify(row).toLowerCase().includes(term));
    const shown = rows.filter((row) => ["", row.domain].includes(domain) && ["", row.kind].includes(kind) && holds(row));
    byId("change-count").textContent = `${count(shown.length)} of ${count(rows.length)} changes`;
    byId("change-list").replaceChildren(table(["Domain", "Kind", "What", "Fields"], shown, changeCells));
  });
}
