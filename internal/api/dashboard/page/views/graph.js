// Which goals wait for which.

import { diagram } from "../diagram.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { call } from "../node.js";
import { empty, heading, href, pager, prose } from "../parts.js";

export const title = "Graph";

export const load = ({ page }) => call("graph", Number.parseInt(page) || 0);

export function draw(page) {
  const groups = page.groups.map((group) => h("section.card", { "data-key": group.goals[0].id }, h("h2.module", modulesOf(group)), diagram(group)));
  return [
    heading("Prerequisites", "An arrow leads from a goal to one that needs it, so work flows from left to right."),
    groups.length
      ? h("div.groups", groups)
      : h("div.card", empty("No goal waits for another", prose("Arrows appear when a goal depends on another `sorry`, or is split into parts."))),
    pager(page, (to) => href("graph", { page: to })),
    page.alone > 0 && groups.length > 0 && h("p.note", `Not drawn: ${count(page.alone, "goal")} with no link to any other.`),
  ];
}

function modulesOf({ goals }) {
  const modules = [...new Set(goals.map(({ id }) => id.slice(0, id.indexOf(":") + 1).slice(0, -1)))];
  return modules.length > 2 ? `${modules[0]} and ${count(modules.length - 1, "more module")}` : modules.join(", ");
}
