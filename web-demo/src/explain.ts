// The package's errors, in words that name the page's fields and not the package's options.

import { InputError } from "csrkit/slim";

const LABELS: Record<string, string> = {
  expirationSeconds: "Lifetime",
  kubernetesVersion: "Kubernetes version",
  maxDurationSeconds: "Longest that the CA grants",
  password: "Password",
  requester: "Asked by",
  signer: "Signer",
};

export function explain(error: unknown): string {
  if (!(error instanceof InputError)) return (error as Error).message;
  if (error.code === "option-missing" && error.option === "requester")
    return "the policy's names depend on who asks, and anyone can type spec.username: fill in “Asked by”, under Policy";
  const label = LABELS[error.option ?? ""];
  return label ? `${error.reason} (see “${label}”)` : error.reason;
}

/** Returns undefined if the input is not what `read` expects. */
export function tryReading<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
