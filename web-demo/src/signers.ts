/** The current built-in signers, by the short names that the core takes. */
export const SIGNERS = ["kubelet-serving", "kubelet-client", "client"] as const;
