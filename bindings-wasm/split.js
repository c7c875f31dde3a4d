// Moves the rare paths of a small module into parts, which a page loads when it first needs them.
//
// A function whose name matches a part's pattern goes into that part, with every function that only such functions
// call. Mark it `#[inline(never)]` if the compiler would merge it into its caller. A call of a function that is not
// loaded yet traps, and `js/parts.ts` then loads the next part. So the order of the parts matters, and a function that
// runs after a signature was made, or in `new Policy`, must not be the first to need one.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";

const PODS = /rules::pod::|read::workloads::(gather|decode)|PodInput|Workloads|PodKey>::read$|renewal_refusals/;
const P224 = /verify_p224/;
const OBJECTS_AS_FILES = /Scanner>::(object|kubeconfig|search|files)|Kubeconfig>::read$/;
const NAME_CONSTRAINTS = /^(?!.*drop_in_place).*(SubtreeIndex|NameConstraints>::parse)/;
// These functions run for every CA, but their closures only for one that has name constraints.
const CONSTRAINT_CHECKS = /^(?!.*drop_in_place).*(violations?|NameConstraints>::(is_malformed|encode))::\{closure/;
const KEY_FILES = /provider_keys|Crypto>::(load|generate)_key|read::keys::|read::jwk::|^ca_with_key|^generate_key/;
const TEMPLATES = /^(ca_begin_issue|signing_of_request|signing_of_throwaway|ca_throwaway)|NewRequest>::new$/;
// `signManifest` reads its options before it signs, so it has this part by the time that it writes the status.
const MANIFESTS = /^(request_manifest|ca_manifest_options)|Request>::(to_manifest|with_status)$/;
const BATCHES = /^ca_batch_options/;
const POLICIES = /^(?!.*drop_in_place).*rules::policy::/;

const PARTS = {
  check: [
    [MANIFESTS, POLICIES],
    [PODS, P224],
  ],
  sign: [
    [MANIFESTS, KEY_FILES, TEMPLATES, BATCHES],
    [PODS, P224, OBJECTS_AS_FILES, NAME_CONSTRAINTS, CONSTRAINT_CHECKS],
  ],
};

/** Splits a module that still has its names. Returns the paths of what is always loaded, and of each part. */
export function split(name, path) {
  const graph = readCallGraph(path);
  const matching = (patterns) => (id) => patterns.some((pattern) => pattern.test(readable(id)));
  const parts = PARTS[name];
  for (const pattern of parts.flat()) {
    if (![...graph.calls.keys()].some(matching([pattern])))
      throw new Error(`no function of ${name} matches ${pattern}`);
  }

  // The last part is split off first, so that it can import from those before it.
  const paths = [];
  let main = path;
  for (let index = parts.length - 1; index >= 0; index--) {
    const kept = reachable(graph, matching(parts.slice(index).flat()));
    const moved = [...reachable(graph, matching(parts.slice(index + 1).flat()))].filter((id) => !kept.has(id));
    const [list, part, rest] = ["txt", "part.wasm", "main.wasm"].map((ending) => `${path}.${index}.${ending}`);
    writeFileSync(list, moved.join("\n"));
    const options = ["--no-placeholders", "--debuginfo", `--split-funcs=@${list}`, `--export-prefix=${index}`];
    execFileSync("wasm-split", [main, ...options, "-o1", rest, "-o2", part], { stdio: "inherit" });
    paths.unshift(part);
    main = rest;
  }
  return [main, ...paths];
}

/** Returns the functions that an export or a function pointer leads to, without passing through one that is left out. */
function reachable({ roots, calls }, isLeftOut) {
  const found = new Set(roots.filter((id) => !isLeftOut(id)));
  // A Set's iterator also visits what is added on the way.
  for (const id of found) {
    for (const callee of calls.get(id)) if (calls.has(callee) && !isLeftOut(callee)) found.add(callee);
  }
  return found;
}

/** Reads Binaryen's graph, in which an import is turquoise, an export gray, and a pointer's target rounded. */
function readCallGraph(path) {
  const options = { encoding: "utf8", maxBuffer: Number.POSITIVE_INFINITY, stdio: ["ignore", "pipe", "ignore"] };
  const dot = execFileSync("wasm-opt", [path, "--print-call-graph"], options);
  const [roots, calls] = [[], new Map()];
  for (const [, id, callee, style] of dot.matchAll(/^ {2}"([^"]+)" (?:-> "([^"]+)"|\[(.*)\])/gm)) {
    if (callee) calls.get(id).push(callee);
    else if (style.includes("white")) calls.set(id, []);
    else if (!style.includes("turquoise")) roots.push(id);
  }
  return { roots: roots.filter((id) => calls.has(id)), calls };
}

/** Undoes Binaryen's escapes, and drops the crates' hashes. */
function readable(id) {
  return id.replace(/\\(..)/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16))).replace(/\[\w{12,}\]/g, "");
}
