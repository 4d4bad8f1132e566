// The pieces that several views share.

import { h } from "./dom.js";
import { capital, number, sum } from "./format.js";

/** Each state of a goal, furthest first, with what it means. */
export const STATES = {
  merged: "Its proof is in the upstream repository.",
  submitted: "Proved, and a pull request is open.",
  proved: "Lean accepted a proof here, and it works in its file.",
  certified: "Lean's kernel accepted a proof here. Its source is yet to be tried in the file.",
  reduced: "Lean accepted a proof from lemmas that are still open. It is proved when they are.",
  refuted: "False as stated: Lean accepted a proof of its negation.",
  claimed: "Somebody is working on it now.",
  blocked: "It waits for another goal, or is a hole that no proof can fill.",
  open: "Nobody has found a proof yet.",
};

export const provedOf = (goals) => sum(["proved", "submitted", "merged"].map((state) => goals[state] ?? 0));

/** Gives the address of a view. Empty parameters are left out. */
export function href(view, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();
  return `#/${view}${query && "?"}${query}`;
}

export const badge = (state) => h("span.badge", { "data-state": state, title: STATES[state] }, capital(state));

/** Shows a goal's id, with its module played down. */
export function goalName(id) {
  const cut = id.indexOf(":") + 1;
  return [h("span.module", id.slice(0, cut)), h("wbr"), id.slice(cut)];
}

export const goalLink = (id) => h("a.goal", { href: href("goal", { id }) }, goalName(id));

/** Names a node. Anyone can take any name, so the start of its key goes with it. */
export function who({ agent, key, self }) {
  return h("span.who", h("bdi.name", agent || "unnamed"), self ? h("span.tag", "this node") : h("span.key", { title: `Key ${key}` }, key.slice(0, 8)));
}

let dataFlag = "";

/** Has the commands that the page suggests name this data directory, without which they would not find the node. */
export function suggestData(dir) {
  dataFlag = dir ? ` --data ${/^[\w/.-]+$/.test(dir) ? dir : `'${dir.replaceAll("'", "'\\''")}'`}` : "";
}

const code = (text) => h("code", text, /^qedmesh [a-z]/.test(text) && dataFlag);

/** Sets the flags and `quoted` parts of one of the node's sentences as code. */
export const prose = (text) => text.split(/(`[^`]+`|(?<= )--[a-z-]+)/).map((part, at) => (at % 2 ? code(part.replaceAll("`", "")) : part));

const LEAN_WORDS =
  /(--.*|(?<![\w.'])(?:theorem|lemma|example|def|private|by|fun|have|show|from|let|match|with|at|calc|if|then|else|using|generalizing|obtain|suffices)(?![\w.'])|[∀∃⊢])/u;

/** Shows Lean source. */
export function lean(source) {
  const parts = source.trimEnd().split(LEAN_WORDS);
  return h("pre", parts.map((part, at) => (at % 2 ? h(part.startsWith("--") ? "span.muted" : "span.keyword", part) : part)));
}

export const heading = (title, ...about) => h("div.heading", h("h1", title), h("p", about));

/** Makes a titled box. The key keeps its place when one above it comes or goes. */
export function card(title, ...content) {
  return h("section.card", { "data-key": title }, h("h2", title), content);
}

export const empty = (title, ...advice) => h("div.empty", h("strong", title), h("p", advice));

/** Makes a table, which a narrow screen shows as a list. A column is [title, cell of a row, class]. */
export function table(columns, rows) {
  const head = columns.map(([title, , kind]) => h("th", { scope: "col", class: kind }, title));
  const cells = (row) => columns.map(([title, cell, kind]) => h("td", { class: kind, "data-title": title }, cell(row)));
  return h("table", h("thead", h("tr", head)), h("tbody", rows.map((row) => h("tr", cells(row)))));
}

export const omitted = (more) => more > 0 && h("p.note", `And ${number(more)} more.`);

/** Makes the links between pages, which count from 0. */
export function pager({ page, size, total }, hrefOf) {
  const last = Math.ceil(total / size) - 1;
  const link = (label, to) => {
    const nowhere = to < 0 || to > last || to === page;
    return h("a.button", { href: hrefOf(nowhere ? page : to), "aria-disabled": nowhere && "true" }, label);
  };
  const range = `${number(page * size + 1)}–${number(Math.min((page + 1) * size, total))} of ${number(total)}`;
  return last > 0 && h("nav.pager", { "aria-label": "Pages" }, h("span", range), link("First", 0), link("Previous", page - 1), link("Next", page + 1), link("Last", last));
}
