// The address holds the whole view: each control by its id, the open scenario, and the section to show.
// Everything is drawn from it, so a copied address, a reload and Back all give the same page.
const views = [];
const controls = () => [...document.querySelectorAll(".controls input, .controls select")];
const current = () => new URLSearchParams(location.hash.slice(1));

function addressWith(changes) {
  const state = current();
  for (const [key, value] of Object.entries(changes)) value ? state.set(key, value) : state.delete(key);
  return `#${state}`;
}

function go(changes, replace = false) {
  history[replace ? "replaceState" : "pushState"](null, "", addressWith(changes));
  draw(Boolean(changes.section));
}

// A link that changes the view and keeps the rest of it, as it is at the click.
function link(changes, ...content) {
  const anchor = make("a", { href: addressWith(changes) }, ...content);
  for (const event of ["focus", "mouseenter"]) anchor.addEventListener(event, () => (anchor.href = addressWith(changes)));
  anchor.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
  });
  return anchor;
}

// Draws again whenever one of these keys changes. It is given their values.
const view = (keys, redraw) => views.push({ keys, redraw });

function choices(id, values) {
  byId(id).append(new Option("all", ""), ...distinct(values).map((value) => new Option(value)));
}

function draw(scroll) {
  const state = current();
  for (const control of controls()) {
    if (control.value !== (state.get(control.id) ?? "")) control.value = state.get(control.id) ?? "";
  }
  for (const each of views) {
    const values = each.keys.map((key) => state.get(key) ?? "");
    if (each.drawn !== JSON.stringify(values)) each.redraw(...values);
    each.drawn = JSON.stringify(values);
  }
  if (scroll) byId(state.get("section"))?.scrollIntoView();
}
