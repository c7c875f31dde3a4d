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
import { explain } from "./explain";
import type { Answer, Question, Result } from "./judge";
import { SIGNERS } from "./signers";

/** A screenful, which is shown while the rest is judged. */
const FIRST_ROWS = 50;

self.onmessage = async ({ data }: MessageEvent<WebAssembly.Module | Question>) => {
  if (data instanceof WebAssembly.Module) return init(data);
  const { input, sharedOptions } = data;
  let sensitive: Answer["sensitive"] = null;
  try {
    if (typeof input === "string") sensitive = sensitiveKind(input);
    postMessage({ input, sharedOptions, sensitive, ...(await judge(data)) } satisfies Answer);
  } catch (error) {
    // Such as a mistyped version, or running out of memory. The page must not wait for ever.
    const results = [{ error: explain(error) }];
    postMessage({ input, sharedOptions, sensitive, results, hasPrivateKey: false } satisfies Answer);
  }
};

async function judge({ input, sharedOptions, bareOptions }: Question): Promise<Omit<Answer, keyof Question>> {
  if (typeof input === "string" && input.trim() === "") return { hasPrivateKey: false };
  const policy = sharedOptions.policy === undefined ? undefined : new Policy(sharedOptions.policy);
  const options = { ...sharedOptions, policy };
  const checked = checkEach(input, options);
  const results: Result[] = [];
  for await (const result of checked) {
    if (results.length === FIRST_ROWS)
      postMessage({ input: "", sharedOptions, results, isPartial: true, hasPrivateKey: false } satisfies Answer);
    results.push(result instanceof InputError ? { error: explain(result) } : result);
  }
  const [{ skipped }, hasPrivateKey] = [checked, containsPrivateKey(input)];
  const [first] = results;
  if (results.length > 1) return { results, skipped, hasPrivateKey };
  if (!first || "error" in first) return { results, skipped, hasPrivateKey, ...lookInside(input) };
  if (first.state !== null) return { results, skipped, hasPrivateKey };

  const checkAs = (signer: string | undefined): Report => check(input, { ...options, ...bareOptions, signer });
  const report = checkAs(bareOptions.signer);
  const bySigner = (policy?.signerNames ?? SIGNERS).map((signer): [string, Report] => [signer, checkAs(signer)]);
  return { results: [report], hasPrivateKey, bare: { report, bySigner } };
}

function lookInside(input: Question["input"]): Pick<Answer, "contents"> {
  try {
    const contents = inspectContents(input);
    return contents.length > 0 ? { contents } : {};
  } catch (error) {
    // The check has said already why the input cannot be read.
    if (error instanceof InputError) return {};
    throw error;
  }
}
