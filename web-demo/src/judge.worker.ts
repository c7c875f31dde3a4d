import { check, checkMany, containsPrivateKey, InputError, init } from "csrkit/slim";
import type { Answer, Question } from "./judge";
import { SIGNERS } from "./signers";

self.onmessage = ({ data }: MessageEvent<WebAssembly.Module | Question>) => {
  if (data instanceof WebAssembly.Module) return init(data);
  try {
    postMessage(answer(data));
  } catch (error) {
    // Such as running out of memory. The page must not wait for ever.
    postMessage({ input: data.input, results: [{ error: String(error) }], hasPrivateKey: false } satisfies Answer);
  }
};

function answer({ input, bareOptions }: Question): Answer {
  if (typeof input === "string" && input.trim() === "") return { input, hasPrivateKey: false };
  const hasPrivateKey = containsPrivateKey(input);
  const results = checkMany(input).map((result) => (result instanceof InputError ? { error: result.message } : result));
  const [first] = results;
  if (results.length !== 1 || !first || "error" in first || first.state !== null)
    return { input, results, hasPrivateKey };

  const report = check(input, bareOptions);
  const bySigner = SIGNERS.map((signer): [string, typeof report] => [signer, check(input, { ...bareOptions, signer })]);
  return { input, results: [report], hasPrivateKey, bare: { report, bySigner } };
}
