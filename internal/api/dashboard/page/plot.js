// Draws a quantity over time.

import { h, svg } from "./dom.js";
import { moment } from "./format.js";
import { redraw } from "./node.js";

// Where the pointer is, from 0 to 1. All plots share it, so that they can be read together.
let pointer = null;

function point(event) {
  const box = event.currentTarget.getBoundingClientRect();
  pointer = event.type === "pointerleave" ? null : (event.clientX - box.left) / box.width;
  redraw();
}

/** Returns a round number that is at least the value. */
function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10].find((factor) => factor * unit >= value);
}

/**
 * Draws lines, each {state, of} with a colour's name and a function of a point. Say puts a point
 * in words, as [figure, remark]. The axis runs from floor to at least ceiling. Now holds present values,
 * which the last point may lag or exceed.
 */
export function plot({ title, about, series: { points, step }, lines, say, label, floor = 0, ceiling = 1, limit, now }) {
  const frame = (...content) => h("figure.card.plot", h("h2", title), content, h("figcaption", about));
  if (!points.length) return frame(h("div.missing", "Nothing yet."));

  const [first, last] = [points[0], points.at(-1)];
  const top = roundUp(Math.max(ceiling, limit ?? 0, ...points.flatMap((p) => lines.map((line) => line.of(p)))));
  const x = (p) => (first === last ? 100 : (100 * (p.time - first.time)) / (last.time - first.time));
  const y = (value) => 100 - (100 * (Math.max(value, floor) - floor)) / (top - floor);
  const distance = (p) => Math.abs(x(p) - 100 * pointer);
  const read = pointer === null ? last : points.reduce((best, p) => (distance(p) < distance(best) ? p : best));
  const [figure, remark] = say(pointer === null ? { ...last, ...now } : read);
  const time = (p) => moment(p.time * 1000, { seconds: step < 60 });

  const shapes = lines.flatMap(({ state, of }) =>
    stretches(points, step).map((stretch) => {
      const line = `M${stretch.map((p) => `${x(p).toFixed(2)},${y(of(p)).toFixed(2)}`).join("L")}h0`;
      return svg("g", { "data-state": state }, svg("path.area", { d: `${line}V100H${x(stretch[0]).toFixed(2)}Z` }), svg("path.line", { d: line }));
    }),
  );
  return frame(
    h("p.figure", h("strong", figure), h("span", pointer === null ? remark : `at ${time(read)}`)),
    h(
      "div.canvas",
      { role: "img", "aria-label": `${title} from ${time(first)} to ${time(last)}`, onpointermove: point, onpointerleave: point },
      svg(
        "svg",
        { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
        svg("path.rule", { d: "M0,0H100M0,50H100M0,100H100" }),
        shapes,
        limit > 0 && svg("path.limit", { d: `M0,${y(limit)}H100` }),
      ),
      h("span.top", label(top)),
      h("span.bottom", label(floor)),
      lines.map(({ state, of }) => h("span.marker", { "data-state": state, style: `left:${x(read)}%;top:${y(of(read))}%` })),
    ),
    h("p.times", h("span", time(first)), h("span", time(last))),
  );
}

/** Splits points wherever the node did not run. */
function stretches(points, step) {
  const all = [];
  points.forEach((p, at) => (at && p.time - points[at - 1].time <= Math.max(2 * step, 30) ? all.at(-1).push(p) : all.push([p])));
  return all;
}
