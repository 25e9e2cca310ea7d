const fileNames = new Set(data.files.flatMap((each) => [each.file, ...each.stored_as]));
const fileLink = (name) => (fileNames.has(name) ? link({ "file-search": name, "file-domain": "", section: "files" }, name) : name);

function matchingFiles(query, domain = "") {
  const terms = termsOf(query);
  const names = (each) => [each.file, ...each.stored_as].map((name) => name.toLowerCase());
  const holds = (each, term) => names(each).some((name) => name.includes(term));
  const found = data.files.filter((each) => (!domain || each.file.startsWith(`${domain}/`)) && terms.every((term) => holds(each, term)));
  const isExact = (each) => names(each).includes(terms.join(" "));
  return [...found.filter(isExact), ...found.filter((each) => !isExact(each))];
}

function fileTable(files) {
  function origin(each) {
    if (!each.source) return "Made here, from the domain's other files";
    const others = each.inputs - each.urls.length;
    const commit = data.release.sources[each.source].commit;
    return [lines(each.urls.map(webLink)), others > 0 && `and ${count(others)} more`, quiet(`${each.source} at `, code(commit))];
  }
  const name = (each) => [code(each.file), each.stored_as[0] !== each.file && quiet(`stored as ${each.stored_as.join(", ")}`)];
  return table(["File", "From", "Steps", "Licence"], files, (each) =>
    [name(each), origin(each), each.steps.length ? lines(each.steps) : "copy, verbatim", each.license]);
}

function drawFiles() {
  const stored = (files) => count(files.reduce((sum, each) => sum + each.stored_as.length, 0));
  choices("file-domain", Object.keys(data.scenarios));
  view(["file-search", "file-domain"], (query, domain) => {
    const found = matchingFiles(query, domain);
    byId("file-count").textContent = `${stored(found)} of ${stored(data.files)} files, shards and parts included`;
    byId("file-list").replaceChildren(fileTable(found));
  });
}
