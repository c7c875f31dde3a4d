// Lets the synchronous core use cryptography that answers later.
//
// The core runs with a guess for each answer that is not known yet, such as "the signature is valid". Its result is
// held back until the runtime has answered. If any guess was wrong, the core runs again with the answers.

import type { Answer, Bytes } from "./host.js";

interface Question {
  topic: string;
  /** These are copies, since the core's memory is reused. */
  parts: Bytes[];
  answer?: unknown;
}

export class Exchange {
  /** The exchange whose action is running, if the current call can wait. */
  static current: Exchange | undefined;

  readonly #answered: Question[] = [];
  /** Each promise says whether a guess of the current run was right. */
  #guesses: Promise<boolean>[] = [];

  /** Returns the action's result, at once if the runtime answered everything at once. */
  run<T>(action: () => T): T | Promise<T> {
    this.#guesses = [];
    let outcome: { value: T } | { error: unknown };
    const outer = Exchange.current;
    Exchange.current = this;
    try {
      outcome = { value: action() };
    } catch (error) {
      outcome = { error };
    } finally {
      Exchange.current = outer;
    }

    const conclude = (wereRight: boolean[]): T | Promise<T> => {
      if (wereRight.includes(false)) {
        if ("value" in outcome) (outcome.value as { free?(): void } | undefined)?.free?.();
        return this.run(action);
      }
      // One of the parts may be a private key.
      for (const { parts } of this.#answered) for (const part of parts) part.fill(0);
      if ("error" in outcome) throw outcome.error;
      return outcome.value;
    };
    return this.#guesses.length ? Promise.all(this.#guesses).then(conclude) : conclude([]);
  }

  /** Returns the answer to this very question if it is known. Otherwise it asks the runtime, and returns `guess`. */
  ask<T, G>(topic: string, parts: Bytes[], guess: G, askRuntime: (parts: Bytes[]) => Answer<T>): T | G | undefined {
    const isSame = (known: Question): boolean =>
      known.topic === topic && known.parts.every((part, index) => areEqual(part, parts[index] as Bytes));
    const known = this.#answered.find(isSame);
    if (known) return known.answer as T | undefined;

    const copies = parts.map((part) => part.slice());
    const record = (answer: unknown): boolean => {
      this.#answered.push({ topic, parts: copies, answer });
      return answer === guess;
    };
    const answer = askRuntime(copies);
    if (!(answer instanceof Promise)) {
      record(answer);
      return answer;
    }
    this.#guesses.push(answer.then(record));
    return guess;
  }

  /** Discards the current run. */
  runAgainAfter(event: Promise<void>): void {
    this.#guesses.push(event.then(() => false));
  }

  /** Returns the runtime's answers on a topic, in the order in which they came. */
  answers<T>(wanted: string): T[] {
    return this.#answered.filter(({ topic, answer }) => answer && topic === wanted).map(({ answer }) => answer as T);
  }
}

function areEqual(one: Bytes, other: Bytes): boolean {
  return one.length === other.length && one.every((byte, index) => byte === other[index]);
}
