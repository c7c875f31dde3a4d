// Loads the parts of a module that `split.js` has split.

import { runtime } from "#runtime";

let exports: WebAssembly.Exports;
let emptyStack: number;
let loadedCount = 0;
let loading: Promise<void> | undefined;

export function setInstance(instanceExports: object): void {
  exports = instanceExports as WebAssembly.Exports;
  emptyStack = stackPointer().value;
}

/**
 * If the error may come from a function that is not loaded yet, this returns a promise for the next part. The call can
 * then be made again. What it had allocated is lost, and the handles that it had borrowed can no longer be freed.
 */
export function loadPartFor(error: unknown): Promise<void> | undefined {
  const load = runtime.parts?.[loadedCount];
  if (!load || !(error instanceof WebAssembly.RuntimeError)) return undefined;
  stackPointer().value = emptyStack;
  const instantiate = async (): Promise<void> => {
    await WebAssembly.instantiate(await load(), { primary: exports });
    loadedCount++;
  };
  loading ??= instantiate().finally(() => {
    loading = undefined;
  });
  return loading;
}

function stackPointer(): WebAssembly.Global {
  return exports.__stack_pointer as WebAssembly.Global;
}
