// A shard or a part also goes by the name of the `whole` file.
const namesOfFile = (each) => distinct([each.file, each.whole ?? each.file]);
const fileNames = new Set(data.files.flatMap(namesOfFile));
const commitOf = (each) => each.source && data.release.sources[each.source].commit;

const searchFileNames = searcher(namesOfFile, () => []);
const searchFiles = searcher(namesOfFile, (each) =>
  [each.domain, each.note, each.urls, each.source, commitOf(each), each.steps, each.license]);
const filesNamed = (query) => (query.trim() ? searchFileNames(data.files, query) : []);

function fileLink(name, text = name) {
  return fileNames.has(name) ? link({ section: "files", "file-domain": "", "file-search": name }, text) : text;
}

function originOf(each) {
  if (!each.source) return each.note;
  const others = each.inputs - each.urls.length;
  return [
    lines(each.urls.map((url) => webLink(url))),
    others > 0 && `and ${count(others)} more`,
    quiet(`${each.source} at `, code(commitOf(each))),
  ];
}

function fileTable(files) {
  return table(["File", "From", "Steps", "Licence"], files, (each) => [
    [code(each.file), each.whole && each.whole !== each.file && quiet(`part of ${each.whole}`)],
    originOf(each),
    lines(each.steps ?? []),
    each.license,
  ]);
}

function drawFiles() {
  choices("file-domain", Object.keys(data.totals.domains));
  const tableFor = kept((query, domain) =>
    fileTable(searchFiles(data.files.filter((each) => allows(domain, each.domain)), query)));
  view(["file-search", "file-domain"], (query, domain) => {
    const drawn = tableFor(query, domain);
    byId("file-count").textContent = `${count(drawn.pages.items.length)} of ${counted(data.files.length, "file")}`;
    byId("file-list").replaceChildren(drawn);
  });
}
