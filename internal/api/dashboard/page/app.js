// Picks the view that the address names, and keeps it and the header up to date.
// A view has a title, load(parameters) to ask the node, and draw(data, overview, parameters).

import { doing } from "./doing.js";
import { h, patch } from "./dom.js";
import { Refusal, call, refusals, setPause, takeToken } from "./node.js";
import { empty, href, prose, suggestData } from "./parts.js";
import { currentEntry, drawInPlace } from "./place.js";
import * as caps from "./views/caps.js";
import * as credit from "./views/credit.js";
import * as goal from "./views/goal.js";
import * as goals from "./views/goals.js";
import * as graph from "./views/graph.js";
import * as leases from "./views/leases.js";
import * as overview from "./views/overview.js";
import * as peers from "./views/peers.js";

const TABS = new Map(Object.entries({ "": overview, goals, graph, peers, leases, credit, caps }));
const VIEWS = new Map([...TABS, ["goal", goal]]);

const header = document.querySelector("header");
const main = document.querySelector("main");

let shown = {}; // the route on the screen, with its data or problem, and the node's overview
let trouble = null; // "locked", "slow" while a question is unanswered, or "silent" once one has failed
let turn = 0;
let timer;
let alarm; // runs from the first question that the node has not answered

// A node that stops answering is noticed within the sum of these.
const [LONGEST_REST_MS, SILENCE_MS] = [2000, 2000];

function currentRoute() {
  const [, path, query] = location.hash.match(/^#\/(\w*)\??(.*)/) ?? [];
  const name = VIEWS.has(path) ? path : "";
  const parameters = Object.fromEntries(new URLSearchParams(query));
  return { view: VIEWS.get(name), parameters, entry: currentEntry(), key: `${name}/${parameters.id ?? ""}` };
}

/** Asks for the overview, and says so on the page if that takes long. */
function askOverview() {
  alarm ??= setTimeout(() => {
    trouble ??= "slow";
    draw();
  }, SILENCE_MS);
  return call("overview").finally(() => {
    clearTimeout(alarm);
    alarm = undefined;
  });
}

async function refresh() {
  clearTimeout(timer);
  const mine = ++turn;
  const began = performance.now();
  const route = currentRoute();
  const [node, data] = await Promise.allSettled([askOverview(), route.view.load(route.parameters)]);
  if (mine !== turn) return;

  // A node that is slow to answer is asked less often, so that watching it takes little from proving.
  const rest = Math.min(Math.max(1000, 10 * (performance.now() - began)), LONGEST_REST_MS);
  timer = setTimeout(() => document.hidden || refresh(), rest);

  const before = shown.route;
  trouble = node.reason ? (node.reason.status === 401 ? "locked" : "silent") : null;
  if (!trouble && (!data.reason || data.reason instanceof Refusal)) shown = { route, node: node.value, data: data.value, problem: data.reason };
  if (shown.route !== route) return draw();
  suggestData(shown.node.data);
  drawInPlace(route.entry, draw, { stay: before?.key === route.key && before.parameters.page === route.parameters.page });
  if (before && before.key !== route.key) main.focus({ preventScroll: true });
}

function draw() {
  const { route, node } = shown;
  document.body.dataset.trouble = trouble ?? "";
  document.title = node ? `${route.view.title} · ${node.project} · qedmesh` : "qedmesh";
  patch(header, h("div.bar", brand(node), node && trouble !== "locked" && [tabs(route), controls(node)]));
  patch(main, alerts(), h("div.view", { "data-key": route?.key ?? "none" }, content()));
}

function brand(node) {
  return h("a.brand", { href: href("") }, h("img", { src: "icon.svg", alt: "" }), "qedmesh", node && h("span.project", node.project));
}

function tabs(route) {
  const current = route.view === goal ? goals : route.view;
  const links = [...TABS].map(([name, view]) => h("a", { href: href(name), "aria-current": view === current && "page" }, view.title));
  return h("nav.tabs", { "aria-label": "Views" }, links);
}

function controls(node) {
  const { mood, word } = trouble ? { mood: "held", word: "Not answering" } : doing(node);
  const { paused } = node.machine.pause;
  return h(
    "div.controls",
    h("span.mood", { "data-mood": mood, role: "status" }, word),
    h("button.button", { id: "pause", class: paused && "primary", disabled: trouble === "silent", onclick: () => setPause(!paused) }, paused ? "Resume" : "Pause"),
  );
}

function alerts() {
  const text =
    trouble && trouble !== "locked"
      ? "Not answering. The node has stopped, or is suspended or stuck, and this is the last that it said. If it is started again, `qedmesh dashboard` opens its new page."
      : refusals.get("pause");
  return h("div", { role: "alert" }, text && h("p.alert", prose(text)));
}

function content() {
  const { route, node, data, problem } = shown;
  if (trouble === "locked") {
    return empty("This page needs its token", prose("Run `qedmesh dashboard` in your project, and open the address that it prints. Each run of the node has a new one."));
  }
  if (problem && node.starting) return empty("The node is starting", "This view fills in when it is ready.");
  if (problem) return empty("There is nothing to show", prose(problem.message));
  return node && route.view.draw(data, node, route.parameters);
}

function arrive() {
  takeToken();
  refusals.clear();
  refresh();
}

addEventListener("hashchange", arrive);
addEventListener("refresh", refresh);
addEventListener("redraw", draw);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
addEventListener("keydown", (event) => {
  if (event.target.matches("input") || event.ctrlKey || event.metaKey) return;
  if (goals.typeAhead(event.key)) return event.preventDefault();
  if (event.key !== "/") return;
  event.preventDefault();
  goals.focusSearch();
});
arrive();
