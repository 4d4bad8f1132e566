// The goals, by state and by search, a page at a time.

import { h } from "../dom.js";
import { capital, number, sum } from "../format.js";
import { call, refresh } from "../node.js";
import { STATES, badge, empty, goalName, heading, href, pager, prose } from "../parts.js";

export const title = "Goals";

export const load = ({ search, state, page }) => call("goals", { search, state, page: Number.parseInt(page) || 0 });

let typed = null; // since the search was asked for, while its box is not yet there

/** Puts the cursor in the search box, from any view. */
export function focusSearch() {
  const box = document.getElementById("search");
  if (box) return box.select();
  typed = "";
  location.hash = href("goals");
}

/** Keeps a key for the search box if that is on its way, and reports whether it did. */
export function typeAhead(key) {
  if (!location.hash.startsWith(href("goals"))) typed = null;
  if (typed === null || ([...key].length > 1 && key !== "Backspace")) return false;
  typed = key === "Backspace" ? [...typed].slice(0, -1).join("") : typed + key;
  return true;
}

export function draw(page, _, { search = "", state = "" }) {
  queueMicrotask(() => {
    const box = document.getElementById("search");
    if (document.activeElement !== box) box.value = search; // as after going back
    if (typed === null) return;
    [box.value, typed] = [typed, null];
    box.focus();
    box.dispatchEvent(new Event("input"));
  });
  const oninput = (event) => {
    history.replaceState(history.state, "", href("goals", { search: event.target.value, state }));
    refresh();
  };
  const chip = (name, label, goals) =>
    h("a.chip", { href: href("goals", { search, state: name }), "data-key": label, "data-state": name || null, "aria-current": name === state && "true" }, label, h("span", number(goals)));
  const states = Object.keys(STATES).reverse().filter((name) => page.states[name] || name === state);
  return [
    heading("Goals", Object.hasOwn(STATES, state) ? `${capital(state)}: ${STATES[state]}` : prose("Each is a `sorry` that Lean found in the project.")),
    h(
      "div.filters",
      h("input", { id: "search", type: "search", placeholder: "Search names, files and statements", "aria-label": "Search the goals", autocomplete: "off", spellcheck: "false", oninput }),
      h("nav.chips", { "aria-label": "States" }, chip("", "All", sum(Object.values(page.states))), states.map((name) => chip(name, capital(name), page.states[name] ?? 0))),
    ),
    h("div.card.flush", page.total ? h("ul.goals", page.goals.map(row)) : nothing(search || state)),
    pager(page, (to) => href("goals", { search, state, page: to })),
  ];
}

function row({ id, state, statement, file, line, by }) {
  return h(
    "li",
    { "data-key": id },
    h(
      "a",
      { href: href("goal", { id }) },
      badge(state),
      h("span.goal", goalName(id)),
      h("span.place", by ? ["by ", h("bdi.name", by)] : file && `${file.split("/").at(-1)}:${line}`),
      h("span.statement", statement),
    ),
  );
}

function nothing(filtered) {
  if (filtered) return empty("No goal matches", "Every word must be in a goal's name, file or statement. ", h("a", { href: href("goals") }, "Show all goals"));
  return empty("No goals so far", prose("Write `sorry` in place of a proof and save the file. The node notices by itself."));
}
