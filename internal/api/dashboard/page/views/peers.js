// The other nodes of the mesh.

import { h } from "../dom.js";
import { bytes, capital, moment, number } from "../format.js";
import { call } from "../node.js";
import { card, empty, heading, omitted, prose, table, who } from "../parts.js";

export const title = "Peers";

export const load = () => call("peers");

export function draw({ nodes, total }, { mesh }) {
  const about = heading("Peers", "Other computers that work on this project. None is trusted: Lean checks each of their proofs here.");
  if (!mesh) {
    const advice = "To share the work, run it with `--listen /ip4/0.0.0.0/tcp/4710` and send others what `qedmesh invite` prints. To join others, run it with `--invite`.";
    return [about, h("div.card", empty("This node works alone", prose(advice)))];
  }
  const route = ({ self, connected, gone, heard, key }) => {
    const last = `last heard ${moment(heard, { seconds: true })}`;
    if (self) return "";
    if (gone) return capital(last);
    if (!connected) return `Through other peers; ${last}`;
    return mesh.relayed?.includes(key) ? "Through a relay" : "Direct";
  };
  const ifPresent = (cell) => (node) => !node.gone && cell(node);
  const columns = [
    ["Node", who],
    ["Status", status],
    ["Connection", route],
    ["Up since", ifPresent(({ since }) => moment(since))],
    ["Workers", ifPresent(({ workers }) => number(workers)), "figure"],
    ["Checks waiting", ifPresent(({ checks }) => number(checks)), "figure"],
  ];
  const facts = {
    Kind: mesh.open ? "Open to every fork of the repository" : `Private, by invite${mesh.founder ? "; founded by this node" : ""}`,
    Traffic: `${bytes(mesh.bytes_in)} received and ${bytes(mesh.bytes_out)} sent since the node started`,
    Addresses: (mesh.addresses ?? []).map((address) => h("div", h("code", address))),
  };
  return [
    about,
    mesh.problem && h("p.alert", { "data-key": "problem" }, prose(capital(mesh.problem))),
    h("div.card.flush", { "data-key": "nodes" }, table(columns, nodes), omitted(total - nodes.length)),
    card("The mesh", h("dl.wide", Object.entries(facts).map(([name, fact]) => h("div", h("dt", name), h("dd", fact))))),
  ];
}

function status({ anchor, workers, submits, gone }) {
  if (gone) return h("span.badge", { "data-state": "open" }, gone === "left" ? "Left" : "Out of touch");
  const [state, word] = anchor ? ["submitted", "Anchor"] : workers ? ["proved", "Active"] : ["blocked", "Paused"];
  return [h("span.badge", { "data-state": state }, word), submits && h("span.tag", "opens pull requests")];
}
