// Says what the node is doing, or why it is not.

import { count, moment } from "./format.js";

/** Returns a mood for the colour, a word for the header, a headline, and the reasons. */
export function doing({ starting, reading, working, checks, reasons, problems = [], broken_files: broken, anchor, machine }) {
  const faults = problems.map(({ file, reason }) => `${file}: ${reason}`);
  const why = [...machine.stops, ...machine.notes, ...faults, ...(reasons ?? []).filter((reason) => !faults.some((fault) => reason.includes(fault)))];
  const state = (mood, word, headline, ...first) => ({ mood, word, headline, reasons: [...first, ...why] });
  if (machine.pause.paused) {
    const until = machine.pause.until ? `until ${moment(machine.pause.until)}` : "until you resume it";
    return state("held", "Paused", "Paused", `you paused this node ${until}; no work is lost`);
  }
  if (machine.stops.length) return state("held", "Waiting", "Held back by a cap");
  if (starting) return state("busy", "Starting", "Starting", "fetching the project or compiling the Lean workers, which can take minutes the first time");
  if (working.length) return state("busy", "Proving", `Working on ${count(working.length, "goal")}`);
  if (checks) return state("busy", "Checking", `Checking ${count(checks, "proof")}`);
  if (reading) return state("busy", "Reading", "Looking for goals");
  if (broken) return state("held", "Broken", broken > 1 ? `${count(broken, "file")} do not build` : `${problems[0].file} does not build`);
  return anchor ? state("idle", "Serving", "Serving leases") : state("idle", "Idle", "Idle");
}
