import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { assertSameAsCli, jobs } from "./support/corpus.js";
import { Project, repoText, tool } from "./support/project.js";

const project = new Project();
const replayFile = project.write("replay.js", repoText("bindings-wasm/test/support/replay.js"));

test("Node gives the command line's results, in the shapes that the types say", async () => {
  const { replay } = await import(pathToFileURL(replayFile));
  const results = await replay(jobs);
  assertSameAsCli(results);

  // An object literal fails to compile with a field too many, too few or of another type.
  const { inspectCertificate } = await project.import();
  const certificates = results.map(({ sign }) => sign).filter(({ pem }) => pem);
  const literal = (type, values) => `export const all${type}s: csrkit.${type}[] = ${JSON.stringify(values)};\n`;
  const source = [
    'import type * as csrkit from "csrkit";\n',
    literal(
      "Report",
      results.map(({ check }) => check).filter(({ error }) => !error),
    ),
    literal("Certificate", certificates),
    literal(
      "CertificateInfo",
      certificates.map(({ pem }) => inspectCertificate(pem)),
    ),
  ];
  project.run(
    tool("tsc"),
    "--strict",
    "--noEmit",
    "--module",
    "nodenext",
    project.write("results.ts", source.join("")),
  );
});
