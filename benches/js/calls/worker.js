// Runs the cases in Node. calls/node_host.py has the protocol, and calls/case.py says what is timed.

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { cases, entries, prepare } from "./cases.js";

/** Every function has the first four, and the other two are protected members of Authority. */
const NOT_PUBLIC = new Set(["constructor", "length", "name", "prototype", "finish", "keyed"]);

function* publicCalls() {
  for (const [prefix, entry] of Object.entries(entries))
    for (const [name, value] of Object.entries(entry)) {
      // A class that another entry exports again is measured once.
      if (typeof value !== "function" || (prefix && value === entries[""][name])) continue;
      // An error's constructor only stores its arguments, and that of Authority is private.
      if (!(value.prototype instanceof Error) && name !== "Authority") yield prefix + name;
      const inherited = name === "Authority" ? [Object.getPrototypeOf(value.prototype)] : [];
      for (const owner of [value, value.prototype ?? {}, ...inherited])
        for (const member of Object.getOwnPropertyNames(owner))
          if (!NOT_PUBLIC.has(member)) yield `${prefix}${name}.${member}`;
    }
}

function readInputs(path) {
  const camelCase = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  const fields = Object.entries(JSON.parse(readFileSync(path, "utf8")));
  return prepare(Object.fromEntries(fields.map(([name, value]) => [camelCase(name), value])));
}

const prepared = new Map();
/** It has an entry for each contender whose result was checked. */
const isAsync = new Map();

async function time(name, contender, path, calls) {
  if (!prepared.has(path)) prepared.set(path, await readInputs(path));
  const [row, given, key] = [cases[name], prepared.get(path), `${name}: ${contender} on ${path}`];
  const call = contender === "csrkit" ? row.csrkit : row.peers[contender];
  if (!isAsync.has(key)) {
    const result = call(given);
    isAsync.set(key, result instanceof Promise);
    if (!(await row.check(given, await result))) throw new Error(`${key} gave a wrong result`);
  }
  const mustAwait = isAsync.get(key);
  const [cpu, wall] = [process.cpuUsage(), performance.now()];
  for (let count = 0; count < calls; count++) {
    const result = call(given);
    if (mustAwait) await result;
  }
  const [seconds, { user, system }] = [(performance.now() - wall) / 1e3, process.cpuUsage(cpu)];
  // The CPU time has whole microseconds, so a very short call can show none.
  return Math.min(seconds, Math.max(user + system, 1) / 1e6) / calls;
}

const described = Object.entries(cases).map(([name, row]) => ({
  name,
  growsIn: row.growsIn ?? null,
  peers: Object.keys(row.peers ?? {}),
  isRandom: row.isRandom ?? false,
  isConstant: row.isConstant ?? false,
}));
console.log(JSON.stringify({ publicCalls: [...publicCalls()], cases: described }));
for await (const line of createInterface({ input: process.stdin })) console.log(await time(...JSON.parse(line)));
