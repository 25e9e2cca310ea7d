// The address holds the whole view: each control by its id, the open scenario or change, and the section.
// Its last key is what the reader last chose, and so where the page opens.
// Everything is drawn from it, so a copied address, a reload and Back all give the same page.
const views = [];
// For each key that opens one item, a function that returns that item's element.
const openItems = new Map();
// The search field whose letters so far are the newest step in the history.
let typingIn = null;

const controls = () => [...document.querySelectorAll(".controls input, .controls select")];
const current = () => new URLSearchParams(location.hash.slice(1));

function addressWith(changes) {
  const state = current();
  for (const [key, value] of Object.entries(changes)) {
    state.delete(key);
    if (value) state.append(key, value);
  }
  return `#${state}`;
}

function go(changes, { replace = false } = {}) {
  const address = addressWith(changes);
  history.scrollRestoration = "manual";
  if (replace || address === location.hash) {
    history.replaceState(presentStep, "", address);
  } else {
    notePlace();
    history.pushState(newStep(), "", address);
  }
  typingIn = null;
  draw();
}

// Draws again whenever one of these keys changes. It is given their values.
const view = (keys, redraw) => views.push({ keys, redraw });

function draw() {
  const state = current();
  for (const control of controls()) {
    const value = state.get(control.id) ?? "";
    if (control.value !== value) control.value = value;
  }
  for (const each of views) {
    const values = each.keys.map((key) => state.get(key) ?? "");
    if (each.drawn !== JSON.stringify(values)) each.redraw(...values);
    each.drawn = JSON.stringify(values);
  }
}

function namedPlace() {
  const state = current();
  const placeAround = (id) => byId(id)?.closest(".place:not([hidden] *, [hidden])");
  const section = placeAround(state.get("section"));

  function placeOf([key, value]) {
    if (key === "section") return section;
    if (openItems.has(key)) return value && openItems.get(key)();
    // A control stands for what it filters, unless the address names another section.
    const filtered = placeAround(key);
    return (!section || section.contains(filtered ?? null)) && filtered;
  }
  return [...state].map(placeOf).findLast(Boolean);
}

// Back and Forward lead to the place that was left. Any other way to an address leads to what it names.
function openAddress() {
  const left = history.state !== presentStep && placesLeft.get(history.state);
  notePlace();
  history.replaceState(newStep(), "");
  typingIn = null;
  draw();
  if (left && left.landmark.isConnected) return returnTo(left);
  const place = namedPlace();
  if (place) {
    history.scrollRestoration = "manual";
    arriveAt(place);
  }
}

// A link that changes the view and keeps the rest of it, as it is at the click.
function anchorTo(changes, content, follow) {
  const anchor = make("a", { href: addressWith(changes) }, content);
  for (const type of ["focus", "mouseenter"]) {
    anchor.addEventListener(type, () => (anchor.href = addressWith(changes)));
  }
  anchor.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    follow(event);
  });
  return anchor;
}

function link(changes, ...content) {
  return anchorTo(changes, content, () => {
    go(changes);
    arriveAt(namedPlace());
  });
}

function choices(id, values) {
  byId(id).append(new Option("all", ""), ...distinct(values).map((value) => new Option(value)));
}

const allows = (choice, value) => choice === "" || choice === value;

// A search adds one step to the history, and not one for each letter. Arrow keys in a select add none.
function bindToAddress(control) {
  const section = control.closest("section");
  const { opens } = control.closest(".place").dataset;
  const closed = opens ? { [opens]: "" } : {};
  const isSelect = control.tagName === "SELECT";
  let isStepping = false;

  control.addEventListener("keydown", (event) => {
    isStepping = isSelect && /^(Arrow|Page|Home|End)/.test(event.key);
  });
  for (const type of ["keyup", "pointerdown"]) control.addEventListener(type, () => (isStepping = false));
  control.addEventListener("blur", () => (typingIn = null));
  control.addEventListener("input", () => {
    const replace = isStepping || typingIn === control;
    go({ ...closed, section: section.id, [control.id]: control.value }, { replace });
    typingIn = isSelect ? null : control;
  });
}
