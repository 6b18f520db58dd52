import type { Refusal } from "./api.js";
import { asJson } from "./body.js";
import { DoxaError, errorOf, UnconfirmedError, UnreachableError } from "./errors.js";

const FIRST_PAUSE_MS = 250; // before the first retry. Each later pause is twice as long.
const LONGEST_PAUSE_MS = 60_000; // the server's rate is by the minute, so it never asks for more
const PROXY_TROUBLE = [429, 502, 503, 504];
const NEVER_SENT = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];

/** What every verb takes beside its fields. */
export interface CallOptions {
  /** Cancels the call and its retries. A write that is cancelled may still be stored. */
  signal?: AbortSignal | undefined;
}

/** Where a client sends its calls, and how patiently. */
export interface Destination {
  url: string;
  headers: Record<string, string>;
  timeoutMs: number;
  retries: number;
}

/** A try that failed in a way that may pass. */
interface Setback {
  error: DoxaError;
  /** Whether the server may have acted on the request all the same. */
  mayHaveArrived: boolean;
  retryAfterMs: number;
}

type Fields = CallOptions & Record<string, unknown>;

/** Posts a verb's fields, and tries again while that may help. */
export class Sender {
  readonly #to: Destination; // private, so that logging a client shows no passport

  constructor(to: Destination) {
    this.#to = to;
  }

  protected read<Reply>(path: string, fields: Fields): Promise<Reply> {
    return this.#call(path, fields);
  }

  /** Every try of one write has the same key, so the server does it once. */
  protected write<Reply>(path: string, fields: Fields): Promise<Reply> {
    return this.#call(path, fields, crypto.randomUUID());
  }

  async #call<Reply>(path: string, { signal, ...fields }: Fields, key?: string): Promise<Reply> {
    const headers = { ...this.#to.headers, ...(key && { "Idempotency-Key": key }) };
    const request = { method: "POST", headers, body: asJson(fields), redirect: "manual" } as const;
    let mayBeStored = false;
    for (let failures = 0; ; failures++) {
      const outcome = await this.#attempt(path, request, signal);
      if ("reply" in outcome) return outcome.reply as Reply;
      const { error, mayHaveArrived, retryAfterMs } = outcome;
      mayBeStored ||= key !== undefined && mayHaveArrived;
      if (failures >= this.#to.retries || retryAfterMs > LONGEST_PAUSE_MS) {
        const told = `${error.message} The write may be stored: look before you repeat it.`;
        throw mayBeStored ? new UnconfirmedError(told, { cause: error }) : error;
      }
      const backoff = Math.min(FIRST_PAUSE_MS * 2 ** failures, LONGEST_PAUSE_MS);
      await pause(retryAfterMs + (backoff * (1 + Math.random())) / 2, signal);
    }
  }

  async #attempt(
    path: string,
    request: RequestInit,
    signal?: AbortSignal,
  ): Promise<{ reply: unknown } | Setback> {
    const timeout = AbortSignal.timeout(this.#to.timeoutMs);
    let response: Response, text: string;
    try {
      const either = signal ? AbortSignal.any([signal, timeout]) : timeout;
      response = await fetch(this.#to.url + path, { ...request, signal: either });
      text = await response.text();
    } catch (error) {
      signal?.throwIfAborted();
      const why = timeout.aborted ? `timed out after ${this.#to.timeoutMs} ms` : causeOf(error);
      const mayHaveArrived = !NEVER_SENT.includes(why);
      return { error: this.#unreachable(why, error), mayHaveArrived, retryAfterMs: 0 };
    }
    return this.#outcome(response, parsed(text));
  }

  #outcome({ status, headers }: Response, reply: object | null): { reply: unknown } | Setback {
    if (status === 200 && reply) return { reply };
    const retryAfterMs = 1000 * Number(headers.get("Retry-After")) || 0; // Doxa sends no date
    if (reply && "retryable" in reply && "reason" in reply) {
      const error = errorOf(reply as Refusal);
      if (!reply.retryable) throw error;
      return { error, mayHaveArrived: false, retryAfterMs };
    }
    if (!PROXY_TROUBLE.includes(status)) {
      throw new DoxaError(
        `${this.#to.url} answered ${status}, but not as Doxa does. Check the URL.`,
      );
    }
    const error = this.#unreachable(`a proxy said ${status}`);
    return { error, mayHaveArrived: status >= 500, retryAfterMs };
  }

  #unreachable(why: string, cause?: unknown): DoxaError {
    return new UnreachableError(
      `The Doxa server at ${this.#to.url} does not answer (${why}). ` +
        "Check the URL, and that `doxa serve` is running.",
      { cause },
    );
  }
}

/** `fetch` says only that it failed, and keeps the system's error inside. */
function causeOf(error: unknown): string {
  const { cause, message } = error as Error & { cause?: { code?: string; message?: string } };
  return cause?.code ?? cause?.message ?? message;
}

function parsed(text: string): object | null {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" ? value : null;
  } catch {
    return null;
  }
}

/** Ends early if the signal aborts, and the next try then throws its reason. */
function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal?.addEventListener("abort", end);
  });
}
