// One goal's whole story.

import { diagram } from "../diagram.js";
import { h } from "../dom.js";
import { capital, duration, moment } from "../format.js";
import { call, redraw } from "../node.js";
import { STATES, badge, card, goalLink, goalName, lean, omitted, prose, who } from "../parts.js";

export const title = "Goal";

export const load = ({ id }) => call("goal", id ?? "");

// Each deed's colour and words.
const DEEDS = {
  claimed: ["claimed", "is working on it"],
  failed: ["open", "found no proof"],
  proved: ["proved", "offered a proof"],
  reduced: ["reduced", "offered a proof from open lemmas"],
  refuted: ["refuted", "offered a refutation"],
  split: ["blocked", "split it into parts"],
  submitted: ["submitted", "opened a pull request"],
  verified: ["proved", "accepted it"],
  rejected: ["refuted", "rejected it"],
};

const NEXT_STEP = "`qedmesh apply` writes it into your files, and `qedmesh submit` opens a pull request.";

const WRITE_PARTIAL = "`qedmesh prove --partial` with this goal's id writes it into your file.";

const ACCEPTED_HERE = ["reduced", "certified", "proved", "submitted", "refuted"];

export function draw(goal, node) {
  const isVerdict = ({ did }) => did === "verified" || did === "rejected";
  const acceptedHere = ACCEPTED_HERE.includes(goal.state);
  const attempts = goal.events.filter((event) => !isVerdict(event));
  const verdicts = goal.events.filter((event) => isVerdict(event) && !(acceptedHere && event.did === "verified" && event.author === node.key));
  const line = (event) => deed(event, node.key);
  const own = acceptedHere && h("li", { "data-state": "proved" }, h("div", "This node checked it in Lean's kernel", h("p.detail", "No peer's word counts without that.")));
  return [
    h(
      "div.heading",
      h("h1.goal", goalName(goal.id)),
      h("p", badge(goal.state), " ", goal.reason ? prose(`${capital(goal.reason)}.`) : STATES[goal.state], goal.parent && [" It is a part of ", goalLink(goal.parent), "."]),
    ),
    goal.statement && card("Statement", h("span.corner", `${goal.file}:${goal.line}`), lean(goal.statement)),
    goal.note && card("Check the statement", h("p", prose(`${capital(goal.note)}.`))),
    goal.counterexample && card("Counterexample", lean(goal.counterexample)),
    goal.source && source("Proof", goal.source, goal.state === "proved" && !goal.parent && !node.donor && h("p.note", prose(NEXT_STEP))),
    goal.rests_on && card("Open lemmas that it rests on", h("ul", goal.rests_on.map((id) => h("li", goalLink(id))))),
    goal.reduction && source("Proof from those lemmas", goal.reduction, !node.donor && h("p.note", prose("`qedmesh apply --reduced` writes it into your files."))),
    goal.refutation && source("Proof that it is false", goal.refutation),
    goal.sketch && !goal.source && source("Sketch", goal.sketch, h("p.note", prose("Each `sorry` is a part, which is proved on its own."))),
    goal.cause && card("Why tactics fail", h("p", prose(`${capital(goal.cause)}.`))),
    goal.partial && source("Best partial proof", goal.partial, !goal.parent && !node.donor && h("p.note", prose(WRITE_PARTIAL))),
    goal.partial && goal.stuck && card("Stuck at", goal.stuck.map((state) => lean(state))),
    goal.around.goals.length > 1 && card("Linked goals", diagram(goal.around, goal.id)),
    h(
      "div.columns",
      { "data-key": "events" },
      card("Attempts", attempts.length ? h("ol.timeline", attempts.map(line)) : h("p.muted", "None has ended yet."), omitted(goal.omitted)),
      card("Verifiers", own || verdicts.length ? h("ol.timeline", own, verdicts.map(line)) : h("p.muted", "There is nothing to check yet.")),
    ),
  ];
}

let copied; // the source that is on the clipboard

function source(title, text, note) {
  const onclick = async () => {
    await navigator.clipboard.writeText(text);
    copied = text;
    redraw();
  };
  return card(title, h("button.button.corner", { onclick }, copied === text ? "Copied" : "Copy"), lean(text), note);
}

function deed({ time, record, author, agent, did, lane, spent_ns: spent, detail }, self) {
  const [state, words] = DEEDS[did] ?? ["open", did];
  const effort = lane && h("span.muted", " · ", h("bdi", lane), spent > 0 && `, ${did === "failed" ? "allowed " : ""}${duration(spent / 1e9)}`);
  return h(
    "li",
    { "data-state": state, "data-key": record },
    h("div", who({ agent, key: author, self: author === self }), ` ${words}`, effort, detail && h("p.detail", detail)),
    h("time", moment(time, { seconds: true })),
  );
}
