// Judging happens in a worker, so that a long list never holds up typing.

import type { CheckOptions, Contents, Report, SensitiveKind } from "csrkit/slim";
import { showBusy } from "./dom";
import JudgeWorker from "./judge.worker?worker&inline";
import type { PolicyOptions } from "./policy";

/** They apply to every request. */
type SharedOptions = PolicyOptions & Pick<CheckOptions, "kubernetesVersion">;

export interface Question {
  input: string | Uint8Array;
  sharedOptions: SharedOptions;
  /** They apply only if the input turns out to be one bare request. */
  bareOptions: CheckOptions;
}

/** A report, or why there is none. Errors lose their class between threads. */
export type Result = Report | { error: string };

export interface Answer {
  input: string | Uint8Array;
  sharedOptions: SharedOptions;
  /** Undefined if there is no input at all. */
  results?: Result[];
  /** Whether these are only the first of a long list, and the whole answer is still to come. */
  isPartial?: boolean;
  /** How many objects of other kinds there were. */
  skipped?: number;
  hasPrivateKey: boolean;
  /** For typed text only. The editor searches a file's text when it opens it. */
  sensitive?: SensitiveKind | null;
  /** What the input holds in place of a request. */
  contents?: Contents[];
  bare?: { report: Report; bySigner: [name: string, report: Report][] };
}

export class Judge {
  /** Inlined as a blob, the worker is bound by the page's Content-Security-Policy too. */
  readonly #worker = new JudgeWorker();
  #waiting: Question | undefined;
  #isBusy = false;

  constructor(core: WebAssembly.Module, onAnswer: (answer: Answer) => void) {
    this.#worker.postMessage(core);
    this.#worker.onmessage = ({ data }: MessageEvent<Answer>) => {
      if (data.isPartial) return this.#waiting ?? onAnswer(data);
      this.#isBusy = false;
      // Only the latest question's answer is worth showing.
      if (this.#waiting) return this.ask(this.#waiting);
      showBusy(false);
      onAnswer(data);
    };
  }

  ask(question: Question): void {
    showBusy(true);
    this.#waiting = this.#isBusy ? question : undefined;
    if (!this.#isBusy) this.#worker.postMessage(question);
    this.#isBusy = true;
  }
}
