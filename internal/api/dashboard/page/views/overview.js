// What the node is doing, how far the project has come, and what it has cost.

import { doing } from "../doing.js";
import { h } from "../dom.js";
import { bytes, capital, count, duration, moment, number, percent, sum } from "../format.js";
import { call } from "../node.js";
import { STATES, card, goalLink, href, prose, provedOf, table } from "../parts.js";
import { plot } from "../plot.js";

export const title = "Overview";

const SPANS = { minutes: "10 minutes", hour: "Hour", day: "Day", month: "Month" };

const spanOf = ({ span }) => (Object.hasOwn(SPANS, span) ? span : "minutes");

export const load = (parameters) => call("history", spanOf(parameters));

export function draw(series, node, parameters) {
  const spans = Object.entries(SPANS).map(([span, label]) => h("a", { href: href("", { span }), "aria-current": span === spanOf(parameters) && "true" }, label));
  return [
    h("section.card.hero", now(node), progress(node)),
    h("div.between", h("h2", "Over time"), h("nav.segments", { "aria-label": "Span of the plots" }, spans)),
    h("div.plots", plots(series, node)),
    h("div.columns.uneven", card("Latest", latest(node)), h("div.stack", card("This machine", machine(node)), lanes(node))),
  ];
}

function now(node) {
  const { mood, headline, reasons } = doing(node);
  const company = node.members ? h("a", { href: href("peers") }, `with ${count(node.members, "other node")}`) : node.mesh ? h("a", { href: href("peers") }, "no peer is connected") : "working alone";
  return h(
    "div.now",
    h("p.eyebrow", node.agent, !node.starting && [" · ", company]),
    h("h1.mood", { "data-mood": mood }, headline),
    h("ul", mood === "busy" && node.working?.slice(0, 8).map((id) => h("li", goalLink(id))), reasons.map((reason) => h("li", prose(sentence(reason))))),
    node.machine.stops.length > 0 && h("a", { href: href("caps") }, "Change the caps"),
  );
}

// A sentence that starts with the name of a cap or a lane keeps its case.
const sentence = (text) => `${/^[a-z]+[ ,]/.test(text) ? capital(text) : text}${text.endsWith(".") ? "" : "."}`;

const APPLIED = { "data-state": "merged", "data-key": "applied", title: "Its proof was written into your files, so it is no longer listed as a goal." };

function progress({ goals, applied, tried, donor, reading, broken_files: broken }) {
  const total = sum(Object.values(goals ?? {})) + applied;
  if (!total) return h("div.progress", h("p.total", h("span", "No goals found so far.")), h("p.muted", prose(broken ? "Lean cannot find the goals in a file that does not build." : "A goal is a `sorry` in one of the project's proofs.")));
  const states = Object.keys(STATES).filter((state) => goals[state]);
  const entry = (state) =>
    h(
      "a",
      { href: href("goals", { state }), title: STATES[state], "data-state": state, "data-key": state },
      h("strong", number(goals[state])),
      ` ${state}`,
      state === "open" && tried > 0 && ` (${number(Math.min(tried, goals.open))} tried)`,
    );
  return h(
    "div.progress",
    h("p.total", h("strong", number(provedOf(goals) + applied)), h("span", ` of ${count(total, "goal")} proved${reading ? ", and looking for more" : broken ? ", not counting what does not build" : ""}`)),
    h("div.meter", { "aria-hidden": "true" }, applied > 0 && h("span", { ...APPLIED, style: `flex-grow:${applied}` }), states.map((state) => h("span", { "data-state": state, "data-key": state, style: `flex-grow:${goals[state]}` }))),
    h("p.legend", applied > 0 && h("span", APPLIED, h("strong", number(applied)), " applied"), states.map(entry)),
    goals.proved > 0 && !donor && h("p.note", prose("`qedmesh apply` writes the proofs into your files.")),
  );
}

function plots({ step, points: samples }, { machine, debt, goals, applied, reading }) {
  let [work, duplicated] = [0, 0];
  const points = samples.map((p) => ({ debt: 0, ...p, work: (work += p.work ?? 0), duplicated: (duplicated += p.duplicated ?? 0) }));
  const series = { step, points };
  const seconds = (value) => (value ? duration(value) : "0");
  return [
    plot({
      title: "Proofs",
      about: "Goals proved by anyone, and accepted here.",
      series,
      lines: [{ state: "proved", of: (p) => p.proved }],
      say: (p) => [number(p.proved), p.proved > points[0].proved && `up ${number(p.proved - points[0].proved)}`],
      label: number,
      now: goals && !reading && { proved: provedOf(goals) + applied },
    }),
    plot({
      title: "Duplicated work",
      about: "Grey is all time on attempts. Amber went on goals that a peer also took.",
      series,
      lines: [
        { state: "open", of: (p) => p.work },
        { state: "blocked", of: (p) => p.duplicated },
      ],
      say: (p) => [percent(p.duplicated / (p.work || 1)), `of ${duration(p.work)} of work`],
      label: seconds,
    }),
    plot({
      title: "Verification debt",
      about: "Peers' proofs that wait to be checked. If it grows, the node attempts less.",
      series,
      lines: [{ state: "claimed", of: (p) => p.debt }],
      say: (p) => [duration(p.debt), `peak ${duration(Math.max(...points.map((other) => other.debt)))}`],
      label: seconds,
      ceiling: 0.1,
      now: { debt: debt ?? 0 },
    }),
    points.some((p) => p.temperature) && plot({
      title: "Temperature",
      about: machine.max_temp ? "The CPU's. Work slows near the dashed line, and stops at it." : "The CPU's. No cap is set on it.",
      series: { step, points: points.filter((p) => p.temperature) },
      lines: [{ state: "refuted", of: (p) => p.temperature }],
      say: (p) => [`${number(p.temperature)} °C`, machine.max_temp ? `cap ${number(machine.max_temp)} °C` : ""],
      label: (degrees) => `${degrees}°`,
      floor: 20,
      ceiling: 100,
      limit: machine.max_temp,
      now: machine.temperature && { temperature: machine.temperature },
    }),
  ];
}

// Each event's colour, and its words around the goal and the agent.
const EVENTS = {
  proved: ["proved", (goal) => ["Proved ", goal]],
  accepted: ["proved", (goal, agent) => ["Accepted ", goal, " from ", agent]],
  rejected: ["refuted", (goal, agent) => ["Rejected ", goal, " from ", agent]],
  refuted: ["refuted", (goal) => ["Refuted ", goal]],
  reduced: ["reduced", (goal) => ["Reduced ", goal]],
  failed: ["open", (goal) => ["No proof found for ", goal]],
  fenced: ["open", (goal) => ["Stopped work on ", goal]],
  escalated: ["open", (goal) => ["Passed ", goal, " on to another prover"]],
  split: ["blocked", (goal) => ["Split ", goal, " into parts"]],
  voided: ["open", (goal) => ["Gave up a split or a reduction of ", goal]],
  waiting: ["blocked", (goal) => ["Waiting for a lease on ", goal]],
  disputed: ["refuted", (goal) => ["Verifiers disagree about ", goal]],
  merged: ["merged", (goal) => ["Upstream merged ", goal]],
  joined: ["claimed", (_, agent) => [agent, " joined"]],
  left: ["open", (_, agent) => [agent, " left"]],
  warning: ["blocked", (goal) => ["Warning ", goal]],
  paused: ["blocked", () => "Paused"],
};

function latest({ recent }) {
  const line = ({ time, event, goal, agent, detail }) => {
    const [state, words] = EVENTS[event] ?? ["open", (link) => [capital(event), " ", link]];
    return h(
      "li",
      { "data-state": state, "data-key": time },
      h("div", words(goal && goalLink(goal), h("bdi.name", agent)), detail && h("p.detail", prose(event === "refuted" ? `false at ${detail}` : detail))),
      h("time", moment(time, { seconds: true })),
    );
  };
  return recent.length ? h("ol.timeline", recent.map(line)) : h("p.muted", "Nothing has happened since the node started.");
}

function machine({ machine, used, used_per_proof: each }) {
  const spent = (field, write) => used[field] > 0 && [write(used[field]), each && h("small", `${write(each[field])} for each proof found`)];
  const facts = {
    "CPU time": spent("cpu_seconds", duration),
    Energy: spent("joules", (joules) => `${number(joules / 3600)} Wh`),
    "Model tokens": spent("model_tokens", number),
    "Lean workers": number(machine.workers),
    Temperature: machine.temperature === null ? "no sensor" : `${number(machine.temperature)} °C`,
    Battery: machine.battery !== null && `${percent(machine.battery)}, ${machine.unplugged ? "unplugged" : "plugged in"}`,
    Disk: machine.disk !== null && bytes(machine.disk),
    "Traffic today": machine.today > 0 && bytes(machine.today),
  };
  return h("dl", Object.entries(facts).map(([name, fact]) => fact && h("div", h("dt", name), h("dd", fact))));
}

function lanes({ lanes }) {
  const columns = [
    ["Name", (lane) => [lane.name, lane.resting && h("span.tag", { title: lane.resting }, "resting")]],
    ["Attempts", (lane) => number(lane.attempts), "figure"],
    ["Proofs", (lane) => number(lane.proofs), "figure"],
  ];
  return lanes?.length > 1 && card("Provers", table(columns, lanes));
}
