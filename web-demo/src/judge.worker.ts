import {
  check,
  checkEach,
  containsPrivateKey,
  InputError,
  init,
  inspectContents,
  Policy,
  type Report,
  sensitiveKind,
} from "csrkit/slim";
import { explain, tryReading } from "./explain";
import type { Judgement, Question, Result } from "./judge";
import { SIGNERS } from "./signers";

/** A screenful, which is shown while the rest is judged. */
const FIRST_ROWS = 50;

self.onmessage = async ({ data }: MessageEvent<WebAssembly.Module | Question>) => {
  if (data instanceof WebAssembly.Module) return init(data);
  const { input } = data;
  let secret: Judgement["secret"] = null;
  try {
    // The editor has searched a file's text when it opened the file.
    if (typeof input === "string") secret = sensitiveKind(input);
    // A key must be hidden even if an option is wrong. The search comes last, so that it delays no row.
    const judgement = await judge(data).catch(failure);
    secret ??= containsPrivateKey(input) ? "key" : null;
    postMessage({ ...judgement, secret } satisfies Judgement);
  } catch (error) {
    // The page must get an answer even if memory runs out.
    postMessage({ ...failure(error), secret } satisfies Judgement);
  }
};

function failure(error: unknown): Judgement {
  return { results: [{ error: explain(error) }] };
}

async function judge({ input, sharedOptions, bareOptions }: Question): Promise<Judgement> {
  if (typeof input === "string" && input.trim() === "") return {};
  const policy = sharedOptions.policy === undefined ? undefined : new Policy(sharedOptions.policy);
  const options = { ...sharedOptions, policy };
  const checked = checkEach(input, options);
  const results: Result[] = [];
  for await (const result of checked) {
    if (results.length === FIRST_ROWS) postMessage({ results, isPartial: true } satisfies Judgement);
    results.push(result instanceof InputError ? { error: explain(result) } : result);
  }
  const { skipped } = checked;
  const [first] = results;
  if (results.length > 1) return { results, skipped };
  if (!first || "error" in first) {
    const contents = tryReading(() => inspectContents(input));
    return { results, skipped, contents: contents?.length ? contents : undefined };
  }
  if (first.state !== null) return { results, skipped };

  const checkAs = (signer: string | undefined): Report => check(input, { ...options, ...bareOptions, signer });
  const report = checkAs(bareOptions.signer);
  const bySigner = (policy?.signerNames ?? SIGNERS).map((signer): [string, Report] => [signer, checkAs(signer)]);
  return { results: [report], bare: { report, bySigner } };
}
