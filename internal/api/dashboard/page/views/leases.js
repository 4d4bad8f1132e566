// Who has which goal.

import { h } from "../dom.js";
import { count, moment } from "../format.js";
import { call } from "../node.js";
import { card, goalLink, heading, omitted, prose, table, who } from "../parts.js";

export const title = "Leases";

export const load = () => call("leases");

const CLAIM = [
  ["Goal", ({ goal }) => goalLink(goal)],
  ["Held by", who],
];

const LEASE = [
  ...CLAIM,
  ["Kind", ({ profile }) => (profile === "person" ? "A person" : "A node")],
  ["Status", ({ revoked }) => h("span.badge", { "data-state": revoked ? "blocked" : "claimed" }, revoked ? "Revoked" : "Active")],
  ["Ends at the latest", ({ until }) => moment(until)],
];

export function draw(held) {
  const none = held.anchored
    ? `None is held. ${held.strict ? `Work on ${count(held.strict, "goal")} needs one. ` : ""}\`qedmesh lease acquire\` takes one for you.`
    : "This node knows of no anchor, so no goal needs one. A maintainer can run `qedmesh anchor`.";
  return [
    heading("Leases and claims", "How nodes and people stay off each other's goals."),
    card(
      "Leases",
      h("p.muted", "A lease reserves a goal. It is granted by an anchor, a node that the maintainers run."),
      held.leases.length ? table(LEASE, held.leases) : h("p.none", prose(none)),
    ),
    card(
      "Claims",
      h("p.muted", "A claim is a node's notice that it is about to try a goal. Others pick something else."),
      held.claims.length ? table(CLAIM, held.claims) : h("p.none", "No node is working on a goal just now."),
    ),
    omitted(held.omitted),
  ];
}
