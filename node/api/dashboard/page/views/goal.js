// One goal's whole story.

import { diagram } from "../diagram.js";
import { h } from "../dom.js";
import { capital, duration, moment } from "../format.js";
import { call } from "../node.js";
import { STATES, badge, card, goalName, lean, omitted, prose, who } from "../parts.js";

export const title = "Goal";

export const load = ({ id }) => call("goal", id ?? "");

// Each deed's colour and words.
const DEEDS = {
  claimed: ["claimed", "is working on it"],
  failed: ["open", "found no proof"],
  proved: ["proved", "offered a proof"],
  refuted: ["refuted", "offered a refutation"],
  decomposed: ["blocked", "split it into sub-goals"],
  submitted: ["submitted", "opened a pull request"],
  verified: ["proved", "accepted it"],
  rejected: ["refuted", "rejected it"],
};

const ACCEPTED_HERE = ["certified", "proved", "submitted", "refuted"];

export function draw(goal, node) {
  const isVerdict = ({ did }) => did === "verified" || did === "rejected";
  const attempts = goal.events.filter((event) => !isVerdict(event));
  const verdicts = goal.events.filter(isVerdict);
  const line = (event) => deed(event, node.key);
  const own = ACCEPTED_HERE.includes(goal.state) && h("li", { "data-state": "proved" }, h("div", "This node checked it in Lean's kernel", h("p.detail", "No peer's word counts without that.")));
  return [
    h(
      "div.heading",
      h("h1.goal", goalName(goal.id)),
      h("p", badge(goal.state), " ", goal.reason ? prose(`${capital(goal.reason)}.`) : STATES[goal.state]),
    ),
    goal.statement && card("Statement", h("span.corner", `${goal.file}:${goal.line}`), lean(goal.statement)),
    goal.counterexample && card("Counterexample", lean(goal.counterexample)),
    goal.source && source(goal),
    goal.around.goals.length > 1 && card("Prerequisites and dependants", diagram(goal.around, goal.id)),
    h(
      "div.columns.even",
      { "data-key": "events" },
      card("Attempts", attempts.length ? h("ol.timeline", attempts.map(line)) : h("p.muted", "None has ended yet."), omitted(goal.omitted)),
      card("Verifiers", own || verdicts.length ? h("ol.timeline", own, verdicts.map(line)) : h("p.muted", "There is nothing to check yet.")),
    ),
  ];
}

let copied; // the source that is on the clipboard

function source({ state, source }) {
  const onclick = async (event) => {
    await navigator.clipboard.writeText(source);
    copied = source;
    event.target.textContent = "Copied";
  };
  return card(
    state === "refuted" ? "Refutation" : "Proof",
    h("button.button.corner", { onclick }, copied === source ? "Copied" : "Copy"),
    lean(source),
    state === "proved" && h("p.note", prose("`qedmesh apply` writes it into your files, and `qedmesh submit` opens a pull request.")),
  );
}

function deed({ time, record, author, agent, did, lane, spent_ns: spent, detail }, self) {
  const [state, words] = DEEDS[did] ?? ["open", did];
  const effort = lane && h("span.muted", " · ", h("bdi", lane), spent > 0 && `, ${duration(spent / 1e9)}`);
  return h(
    "li",
    { "data-state": state, "data-key": record },
    h("div", who({ agent, key: author, self: author === self }), ` ${words}`, effort, detail && h("p.detail.whole", detail)),
    h("time", moment(time, { seconds: true })),
  );
}
