// Judging happens in a worker, so that a long list never holds up typing.

import type { CheckOptions, Contents, Report } from "csrkit/slim";
import { showBusy } from "./dom";
import JudgeWorker from "./judge.worker?worker&inline";
import type { PolicyOptions } from "./policy";
import type { Secret } from "./secrets";
import { core } from "./wasm";

export interface Question {
  input: string | Uint8Array;
  /** They apply to every request. */
  sharedOptions: PolicyOptions & Pick<CheckOptions, "kubernetesVersion">;
  /** They apply only if the input turns out to be one bare request. */
  bareOptions: CheckOptions;
}

/** A report, or why there is none. Errors lose their class between threads. */
export type Result = Report | { error: string };

/** What the worker has found. */
export interface Judgement {
  /** Undefined if there is no input at all. */
  results?: Result[];
  /** Whether these are only the first of a long list, and the whole answer is still to come. */
  isPartial?: boolean;
  /** How many objects of other kinds there were. */
  skipped?: number;
  /** What the input holds that must be kept off the screen. */
  secret?: Secret | null;
  /** What the input holds in place of a request. */
  contents?: Contents[] | undefined;
  bare?: { report: Report; bySigner: [name: string, report: Report][] };
}

export type Answer = Question & Judgement;

/** Starts the worker, and returns the function that asks it. */
export function startJudge(onAnswer: (answer: Answer) => void): (question: Question) => void {
  // Inlined as a blob, the worker is bound by the page's Content-Security-Policy too.
  const worker = new JudgeWorker();
  worker.postMessage(core);
  let waiting: Question | undefined;
  let isBusy = false;

  return function ask(question) {
    showBusy(true);
    waiting = isBusy ? question : undefined;
    if (isBusy) return;
    isBusy = true;
    worker.onmessage = ({ data }: MessageEvent<Judgement>) => {
      isBusy = data.isPartial === true;
      showBusy(isBusy);
      // Only the latest question's answer is worth showing.
      if (waiting) ask(waiting);
      else onAnswer({ ...question, ...data });
    };
    worker.postMessage(question);
  };
}
