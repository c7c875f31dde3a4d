import { createRequest, generateKey, InputError, init, nodeTemplate, Refused, type Template } from "csrkit/slim";
import { explain } from "./explain";
import type { Order, Outcome } from "./maker";

self.onmessage = ({ data: [core, order] }: MessageEvent<[WebAssembly.Module, Order]>) => {
  try {
    init(core);
    postMessage(make(order) satisfies Outcome);
  } catch (error) {
    const findings = error instanceof Refused ? error.report.findings : [];
    const message = error instanceof Refused ? error.report.summary : explain(error);
    postMessage({ error: message, findings } satisfies Outcome);
  }
};

function make({ node, fields, keyType, options }: Order): Outcome {
  const template: Partial<Template> = { ...(node !== undefined && nodeTemplate(node)), ...fields };
  // A quick key finds a slip in the form before the wait for an RSA one. Only the real key's refusal counts.
  try {
    createRequest(template, generateKey(), options);
  } catch (error) {
    if (error instanceof InputError) throw error;
  }
  const key = generateKey(keyType);
  const { pem, name, report } = createRequest(template, key, options);
  return { pem, name, subject: report.request?.subject ?? "", key };
}
