// Errors in the page's own words, which know its fields and not the package's options.

import { InputError } from "csrkit/slim";

const LABELS: Record<string, string> = {
  expirationSeconds: "Lifetime",
  maxDurationSeconds: "Longest that the CA grants",
  password: "Password",
  requester: "Asked by",
  signer: "Signer",
};

export function explain(error: unknown): string {
  if (!(error instanceof InputError)) return (error as Error).message;
  const label = LABELS[error.option ?? ""];
  return label ? `${error.reason} (see “${label}”)` : error.reason;
}
