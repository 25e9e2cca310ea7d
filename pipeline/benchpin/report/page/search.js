// A search is words and "quoted phrases", each of which must occur.
function termsOf(query) {
  return [...query.matchAll(/"([^"]+)"?|[^\s"]+/g)].map((found) => found[1] ?? found[0]);
}

// Phones and editors type other quotes and dashes than the data has, and few people type accents.
const PLAIN_FORMS = [[/[‘’‚ʼ]/g, "'"], [/[“”„]/g, '"'], [/[‐-―−]/g, "-"], [/[\u0300-\u036f]/g, ""], [/\s+/g, " "]];

function searchable(...texts) {
  const text = texts.flat(Infinity).filter(Boolean).join(" ").normalize("NFKD").toLowerCase();
  return PLAIN_FORMS.reduce((plain, [typed, form]) => plain.replace(typed, form), text).normalize();
}

// Returns a function that finds items, the best first. `namesOf` gives an item's id and names,
// and `textsOf` all else that the page shows of it.
function searcher(namesOf, textsOf) {
  const entryOf = remembered((item) => {
    const names = namesOf(item).map((name) => searchable(name));
    return { names, text: searchable(names, textsOf(item)) };
  });

  return (items, query, holdsElsewhere = () => false) => {
    const whole = searchable(query).trim();
    const terms = termsOf(whole);
    if (!terms.length) return items;
    const [exact, withId, named, others] = [[], [], [], []];
    for (const item of items) {
      const { names, text } = entryOf(item);
      const isNamed = terms.every((term) => names.some((name) => name.includes(term)));
      if (names.includes(whole) || names.includes(terms.join(" "))) exact.push(item);
      else if (isNamed && terms.some((term) => names.includes(term))) withId.push(item);
      else if (isNamed) named.push(item);
      else if (terms.every((term) => text.includes(term) || holdsElsewhere(item, term))) others.push(item);
    }
    return [...exact, ...withId, ...named, ...others];
  };
}
