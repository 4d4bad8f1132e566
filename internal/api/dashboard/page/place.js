// Remembers how far each entry of the history was scrolled. The browser cannot, since a view is drawn only once the node has answered.

history.scrollRestoration = "manual";

const ROWS = ".goals > li";

let shown; // the entry whose view is on the screen

/** Names the history's present entry. */
export function currentEntry() {
  if (!history.state?.entry) history.replaceState({ entry: `place ${Math.random()}` }, "");
  return history.state.entry;
}

/**
 * Draws an entry's view. One that was shown before goes back to where it was, by its first visible row
 * if it has rows, since those above may have come or gone. A new one starts at the top, unless it is to stay.
 */
export function drawInPlace(entry, draw, { stay }) {
  if (entry === shown) return draw();
  save();
  draw();
  shown = entry;
  const place = JSON.parse(sessionStorage.getItem(entry));
  const row = place && [...document.querySelectorAll(ROWS)].find((item) => item.dataset.key === place.row);
  if (row) scrollBy(0, row.getBoundingClientRect().top - place.top);
  else if (place || !stay) scrollTo(0, place?.y ?? 0);
}

function save() {
  if (!shown) return;
  const row = scrollY > 0 ? [...document.querySelectorAll(ROWS)].find((item) => item.getBoundingClientRect().bottom > 0) : undefined;
  sessionStorage.setItem(shown, JSON.stringify({ y: scrollY, row: row?.dataset.key, top: row?.getBoundingClientRect().top }));
}

addEventListener("pagehide", save);
