// Lists and tables, which stay quick to draw and quick to pass by keyboard however long they are.
const FIRST_ROWS = 30;
const MORE_ROWS = 200;
const MOST_ROWS_TO_TAB_THROUGH = 10;
const FOCUSABLE = "a, summary, button:not([hidden])";

// Draws one stretch of the items into the holder. Two buttons, which the caller places, lengthen it.
class Pages {
  constructor(holder, items, draw, firstRows) {
    Object.assign(this, { holder, items, draw, start: 0, end: 0 });
    this.earlier = make("button", { type: "button", onclick: () => this.#continueAt(this.start - 1) });
    this.more = make("button", { type: "button", onclick: () => this.#continueAt(this.end) });
    this.#extend(0, firstRows);
  }

  // Returns an item's row, which is drawn first if need be.
  row(position) {
    if (position < this.start - MORE_ROWS || position >= this.end + MORE_ROWS) {
      this.show(Math.max(position - FIRST_ROWS, 0), position + FIRST_ROWS);
    }
    if (position < this.start) this.#extend(this.start - MORE_ROWS, this.end);
    if (position >= this.end) this.#extend(this.start, this.end + MORE_ROWS);
    return this.holder.children[position - this.start];
  }

  show(start, end) {
    this.holder.replaceChildren();
    this.start = this.end = start;
    this.#extend(start, end);
  }

  #continueAt(position) {
    const row = this.row(position);
    moveFocusTo(row.querySelector(FOCUSABLE) ?? row);
  }

  #extend(from, to) {
    const start = Math.max(from, 0);
    const end = Math.min(to, this.items.length);
    this.holder.prepend(...this.items.slice(start, this.start).map((item) => this.draw(item)));
    this.holder.append(...this.items.slice(this.end, end).map((item) => this.draw(item)));
    Object.assign(this, { start, end });
    this.earlier.textContent = `Show earlier (${counted(start, "row")} above)`;
    this.earlier.hidden = start === 0;
    this.more.textContent = `Show more (${counted(this.items.length - end, "row")} left)`;
    this.more.hidden = end === this.items.length;
    this.holder.dispatchEvent(new Event("extended"));
  }
}

function moveFocusTo(element, options) {
  if (!element.matches(FOCUSABLE)) element.tabIndex = -1;
  element.focus(options);
}

// Returns where a key leads in a list, or undefined if it is no key that moves.
function positionAfter(event, position, length) {
  if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return undefined;
  const positions = {
    ArrowUp: Math.max(position - 1, 0),
    ArrowDown: Math.min(position + 1, length - 1),
    Home: 0,
    End: length - 1,
  };
  return positions[event.key];
}

// An arrow key must not jump over what the reader has yet to see, nor back to a row that they have scrolled away from.
function shouldScroll(key, row, next) {
  const { top, bottom } = row.getBoundingClientRect();
  const isOpen = (each) => each.querySelector("details[open]") !== null;
  if (key !== "ArrowDown" && key !== "ArrowUp") return false;
  if (bottom < 0 || top > innerHeight) return true;
  if (key === "ArrowDown") return isOpen(row) && bottom > innerHeight;
  return (isOpen(row) || isOpen(next)) && next.getBoundingClientRect().top < topOfView();
}

// Tab stops only in the row that last had the focus. The arrow keys, Home and End lead to the others.
function stopInOneRow(holder) {
  const rowsWithStops = () => [...holder.children].filter((row) => row.querySelector(FOCUSABLE));
  let currentRow;

  function setStops() {
    if (!currentRow || !holder.contains(currentRow)) currentRow = rowsWithStops()[0];
    for (const row of holder.children) row.classList.toggle("passed", row !== currentRow);
    // A row may hold such a list itself.
    for (const stop of holder.querySelectorAll(FOCUSABLE)) stop.tabIndex = stop.closest(".passed") ? -1 : 0;
  }

  holder.addEventListener("extended", setStops);
  holder.addEventListener("focusin", (event) => {
    currentRow = [...holder.children].find((row) => row.contains(event.target));
    setStops();
  });
  holder.addEventListener("keydown", (event) => {
    const rows = rowsWithStops();
    const next = rows[positionAfter(event, rows.indexOf(currentRow), rows.length)];
    if (!next || event.defaultPrevented || shouldScroll(event.key, currentRow, next)) return;
    event.preventDefault();
    const stop = next.querySelector(FOCUSABLE);
    stop.focus({ preventScroll: true });
    stop.scrollIntoView({ block: "nearest" });
  });
}

// Returns the frame with its buttons. Its `pages` give the row of any item.
function paged(frame, holder, items, draw, firstRows) {
  const isLong = items.length > MOST_ROWS_TO_TAB_THROUGH;
  if (isLong) stopInOneRow(holder);
  const pages = new Pages(holder, items, draw, firstRows);
  const hint = isLong && make("p", { className: "keys" }, "Arrow keys, Home and End lead to the other rows.");
  return make("div", { className: "paged", pages }, pages.earlier, frame, hint, pages.more);
}

function list(items, content) {
  const holder = make("ul");
  return paged(holder, holder, items, (item) => make("li", {}, content(item)), MORE_ROWS);
}

// On a narrow screen each row becomes a card, and each cell shows its column's name.
function table(header, items, cells = (item) => item, firstRows = FIRST_ROWS) {
  function cell(content, column) {
    const element = make("td", {}, make("div", {}, content));
    element.dataset.label = header[column];
    // Only these may break within a word. Otherwise a long neighbour would squeeze a short cell to single letters.
    element.classList.toggle("long", element.textContent.length > 16 || element.querySelector("details") !== null);
    return element;
  }
  const head = make("thead", {}, make("tr", {}, header.map((name) => make("th", { scope: "col" }, name))));
  const body = make("tbody");
  const frame = make("table", { hidden: !items.length }, head, body);
  return paged(frame, body, items, (item) => make("tr", {}, cells(item).map(cell)), firstRows);
}
