// The owner's limits on the node.

import { h } from "../dom.js";
import { bytes, moment, number, percent } from "../format.js";
import { call, change, refusals, setPause } from "../node.js";
import { card, heading, prose } from "../parts.js";

export const title = "Caps";

export const load = () => call("caps");

// Each cap's label and help, and perhaps its present reading.
const GROUPS = {
  Processor: {
    cores: ["Cores", "A number, or a share such as 50%. Never more than `--workers`."],
    "cpu-share": ["Share of the time", "Work in short bursts, such as 25% of the time."],
    "max-load": ["Stop when the machine is busy", "When other programs use more of the CPU than this, such as 60%."],
    yield: ["Give way to other programs", "Use fewer cores while they need them."],
  },
  "Heat and power": {
    "max-temp": ["Highest temperature", "Slow down near it, and stop at it.", (m) => m.temperature !== null && `${number(m.temperature)} °C`],
    "on-battery": ["Work on battery", "Keep going when unplugged."],
    "min-battery": ["Lowest charge", "If it may work on battery, stop below this.", (m) => m.battery !== null && percent(m.battery)],
  },
  "Memory and disk": {
    "max-memory": ["Memory", "A size such as 4GB, or a share such as 50%."],
    "max-disk": ["Disk", "Stop when the node's data reaches this size.", (m) => m.disk !== null && bytes(m.disk)],
  },
  Network: {
    "max-rate": ["Speed", "Of traffic with peers, such as 500kB/s."],
    "max-daily": ["Daily total", "Stop for the day after this much.", (m) => bytes(m.today)],
    "on-metered": ["Work on a metered connection", "Such as a phone's hotspot."],
  },
};

const HOURS = ["Working hours", "In local time, such as `Mon-Fri 18:00-08:00, Sat-Sun`."];

export function draw(settings, { machine }) {
  const row = ([name, words]) => cap(settings.find((setting) => setting.name === name), words, machine);
  return [
    heading("Caps", prose("What this node may take of your machine. No peer can raise these. Write `off` to lift one.")),
    machine.stops.map((stop, at) => h("p.alert", { "data-key": `stop ${at}` }, "Work has stopped: ", prose(stop), ".")),
    card("Time", pause(machine.pause), row(["hours", HOURS])),
    h("div.columns", { "data-key": "groups" }, Object.entries(GROUPS).map(([group, caps]) => card(group, Object.entries(caps).map(row)))),
    h("p.note", { "data-key": "note" }, "A change takes hold at once, for this project's node only. It lasts through restarts, until you reset it or give that cap a new value by flag, variable or config file."),
  ];
}

function pause({ paused, until }) {
  const button = (label, minutes) => h("button.button", { onclick: () => setPause(true, minutes) }, label);
  const help = !paused ? "Work stops at once, and later goes on where it stood." : until ? `Paused until ${moment(until)}.` : "Paused until you resume.";
  return h("div.cap", h("div", h("strong", "Pause for a while"), h("p", help)), h("div.entry", button("1 hour", 60), button("8 hours", 480), button("A day", 1440)));
}

function cap({ name, value, configured, adjusted, switch: isSwitch }, [label, help, reading], machine) {
  const id = `cap-${name}`;
  const adjust = async (event, text) => {
    event.preventDefault();
    const form = event.target.closest("form");
    if (!(await change(name, "adjust", { name, value: text }))) return;
    form.reset(); // so that the box follows the node's value again
    form.elements[id].focus();
  };
  const on = value === "true";
  const refusal = refusals.get(name);
  const described = { id, "aria-describedby": `${id}-help` };
  const control = isSwitch
    ? h("button.switch", { ...described, type: "button", role: "switch", "aria-checked": String(on), onclick: (event) => adjust(event, String(!on)) })
    : [h("input", { ...described, value, autocomplete: "off", spellcheck: "false", "aria-invalid": refusal && "true" }), h("button.button", { "aria-label": `Set ${label}` }, "Set")];
  const now = reading?.(machine);
  const original = isSwitch ? (configured === "true" ? "on" : "off") : configured;
  return h(
    "form.cap",
    { onsubmit: (event) => adjust(event, event.target.elements[id].value) },
    h(
      "div",
      h("label", { for: id }, label),
      " ",
      h("span.key", name),
      h("p", { id: `${id}-help` }, prose(help), now && ` Now ${now}.`),
      adjusted && h("p.changed", "Changed here. ", h("button.link", { type: "button", onclick: (event) => adjust(event, "") }, `Reset to ${original}`)),
    ),
    h("div.entry", control),
    refusal && h("p.refusal", { role: "alert" }, refusal),
  );
}
