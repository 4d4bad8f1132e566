// An agent on npm's MCP client. Usage: node mcp_client.cjs GOAL PROOF_OF_ITS_PART COMMAND ARGUMENT...
const assert = require("node:assert/strict");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

async function main(goal, proofOfPart, command, ...args) {
  const client = new Client({ name: "npm-agent", version: "1" });
  client.onerror = (error) => assert.fail(error); // as for a line on stdout that is not the protocol
  await client.connect(new StdioClientTransport({ command, args, env: process.env }));

  // Calls a tool, requires whether it fails and what it says, and returns the match.
  async function call(name, input, fails, pattern) {
    const result = await client.callTool({ name, arguments: input }, undefined, { timeout: 300_000 });
    const text = result.content[0].text;
    assert.equal(result.isError ?? false, fails, text);
    assert.match(text, pattern);
    return text.match(pattern);
  }

  const { tools } = await client.listTools();
  assert.deepEqual(tools.map((tool) => tool.name).sort(), ["drop", "goals", "offer", "prove", "search", "take", "try"]);
  await call("take", { goal }, false, /took .*⊢ /s);
  await call("try", { goal, text: "exact nothing" }, true, /^Not closed.*Unknown identifier/s);
  await call("offer", { goal, text: "rfl" }, true, /^reject/);
  const [, part] = await call("offer", { goal, text: "constructor\n· sorry\n· sorry" }, false, /^accept: .* is not proved until.*\n +(\S+) : /);
  await call("take", { goal: part }, false, /It is a part of/);
  await call("try", { goal: part, text: proofOfPart }, false, /^Closed/);
  await call("offer", { goal: part, text: proofOfPart }, false, /^accept: proved .*which is now proved/s);
  await client.close();
}

main(...process.argv.slice(2));
