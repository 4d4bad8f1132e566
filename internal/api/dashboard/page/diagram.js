// Draws goals as boxes, with each prerequisite to the left of what needs it.

import { h, svg } from "./dom.js";
import { capital, count } from "./format.js";
import { href } from "./parts.js";

const [WIDTH, HEIGHT, COLUMN_GAP, ROW_GAP] = [184, 48, 44, 12];
const [LINE_HEIGHT, LINE_LETTERS] = [17, 20];

/** Draws a group of the node's. Each of its goals lists those that it needs, by index. */
export function diagram(group, focus) {
  const { boxes, wires, columns } = arrange(group.goals);
  const width = columns.length * (WIDTH + COLUMN_GAP) - COLUMN_GAP;
  const height = Math.max(...columns.flat().map((place) => place.y + place.height));
  const arrows = wires.map((wire) => {
    const end = wire.at(-1);
    return svg("g", svg("path", { d: pathOf(wire) }), svg("path.tip", { d: `M${end.x},${middle(end)}l-7,-4v8z` }));
  });
  const links = boxes.map(({ goal, lines, x, y, height }) => {
    const needs = goal.needs.map((at) => group.goals[at].id);
    return h(
      "a.box",
      {
        href: href("goal", { id: goal.id }),
        title: needs.length ? `${goal.id}\nneeds ${needs.join(", ")}` : goal.id,
        "data-state": goal.state,
        "aria-current": goal.id === focus && "true",
        style: `left:${x}px;top:${y}px;width:${WIDTH}px;height:${height}px`,
      },
      lines.map((line) => h("span.goal", line)),
      h("small", capital(goal.state), goal.part && " · part of a split"),
    );
  });
  const sheet = h("div.sheet", { style: `width:${width}px;height:${height}px` }, svg("svg", { width, height, "aria-hidden": "true" }, arrows), links);
  queueMicrotask(revealFocus);
  return [h("div.diagram", sheet), group.omitted > 0 && h("p.note", `And ${count(group.omitted, "more goal")}. Open one to see those nearest to it.`)];
}

const nameOf = ({ id }) => id.slice(id.indexOf(":") + 1);

// A line is what is left of a name, or ends after a separator, or is cut where the box ends.
const LINE = new RegExp(`.{1,${LINE_LETTERS}}$|.{${LINE_LETTERS / 2},${LINE_LETTERS - 1}}[_.:]|.{${LINE_LETTERS}}`, "gsu");

/** Breaks a goal's whole name into lines, with its module if another of the goals has that name too. */
function linesOf(goal, goals) {
  const shared = goals.some((other) => other !== goal && nameOf(other) === nameOf(goal));
  return (shared ? goal.id : nameOf(goal)).match(LINE) ?? [goal.id];
}

const revealed = new WeakSet();

/** Scrolls a drawing to the goal that it is about, but only once. */
function revealFocus() {
  const box = document.querySelector(".box[aria-current]");
  const frame = box?.closest(".diagram");
  if (!frame || revealed.has(frame)) return;
  revealed.add(frame);
  const [inner, outer] = [box, frame].map((element) => element.getBoundingClientRect());
  frame.scrollLeft += inner.left - outer.left + (inner.width - outer.width) / 2;
}

const middle = (place) => place.y + place.height / 2;

function pathOf([start, ...rest]) {
  let path = `M${start.x + WIDTH},${middle(start)}`;
  rest.forEach((place, at) => {
    const bend = place.x - COLUMN_GAP / 2;
    path += `C${bend},${middle(rest[at - 1] ?? start)} ${bend - 6},${middle(place)} ${place.x - 6},${middle(place)}`;
    if (!place.goal) path += `H${place.x + WIDTH}`;
  });
  return path;
}

/** Gives each goal a column and a height. A wire that skips a column gets a lane of its own through it. */
function arrange(goals) {
  const depths = [];
  const depthOf = (at) => {
    depths[at] ??= Math.max(0, ...goals[at].needs.map((need) => depthOf(need) + 1)); // the node allows no cycle
    return depths[at];
  };
  goals.forEach((_, at) => depthOf(at));
  goals.forEach((goal, at) => {
    // A goal that needs nothing stands next to the first that needs it.
    const dependants = depths.filter((_, other) => goals[other].needs.includes(at));
    if (!goal.needs.length && dependants.length) depths[at] = Math.min(...dependants) - 1;
  });
  const columns = [];
  const put = (depth, place) => {
    (columns[depth] ??= []).push(Object.assign(place, { x: depth * (WIDTH + COLUMN_GAP), y: 0, left: [], right: [] }));
    return place;
  };
  const boxes = goals.map((goal, at) => {
    const lines = linesOf(goal, goals);
    return put(depths[at], { goal, lines, height: HEIGHT + (lines.length - 1) * LINE_HEIGHT });
  });
  const lanes = new Map(); // wires from one goal share theirs
  const wires = goals.flatMap((goal, at) =>
    goal.needs.map((need) => {
      const wire = [boxes[need]];
      for (let depth = depths[need] + 1; depth < depths[at]; depth++) {
        const key = `${need} ${depth}`;
        if (!lanes.has(key)) lanes.set(key, put(depth, { height: 0 }));
        wire.push(lanes.get(key));
      }
      wire.push(boxes[at]);
      wire.slice(1).forEach((place, step) => {
        place.left.push(wire[step]);
        wire[step].right.push(place);
      });
      return wire;
    }),
  );
  for (const side of ["left", "right", "left"]) {
    for (const column of side === "left" ? columns : columns.toReversed()) settle(column, side);
  }
  const top = Math.min(...columns.flat().map((place) => place.y));
  for (const place of columns.flat()) place.y -= top;
  return { boxes, wires, columns };
}

/** Moves a column's places level with their neighbours on one side, as far as they fit. */
function settle(column, side) {
  for (const place of column) {
    const neighbours = place[side];
    place.wish = neighbours.length ? neighbours.reduce((total, other) => total + middle(other), 0) / neighbours.length : middle(place);
  }
  column.sort((a, b) => a.wish - b.wish);
  let free = -Infinity;
  for (const place of column) {
    place.y = Math.max(place.wish - place.height / 2, free);
    free = place.y + place.height + ROW_GAP;
  }
  const drift = column.reduce((total, place) => total + middle(place) - place.wish, 0) / column.length;
  for (const place of column) place.y -= drift;
}
