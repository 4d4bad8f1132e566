// Who has proved what.

import { h } from "../dom.js";
import { number } from "../format.js";
import { call } from "../node.js";
import { empty, heading, omitted, table, who } from "../parts.js";

export const title = "Credit";

export const load = () => call("credit");

export function draw({ contributors, total }) {
  const about = heading("Credit", "Who found what. Only results that Lean accepted on this node count.");
  if (!total) return [about, h("div.card", empty("No proofs yet", "Contributors appear here with their first."))];
  const most = Math.max(contributors[0].proofs, 1);
  const figure = (title, field) => [title, (credit) => number(credit[field]), "figure"];
  const columns = [
    ["Contributor", who],
    ["Proofs", ({ proofs }) => h("span.share", h("strong", number(proofs)), h("span", h("span", { style: `width:${(100 * proofs) / most}%` }))), "broad"],
    figure("Refutations", "refutations"),
    figure("Runners-up", "later"),
    figure("Checks", "checks"),
  ];
  return [
    about,
    h("div.card.flush", table(columns, contributors), omitted(total - contributors.length)),
    h("p.note", "A runner-up is sound, but another result came first. A check is a published verdict on somebody else's work. Credit for a goal lapses four weeks after it leaves the project."),
  ];
}
