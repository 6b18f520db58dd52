import { Verbs } from "./api.js";
import { InputError } from "./errors.js";
import type { Destination } from "./sender.js";

export interface ClientOptions {
  /** The server's address. By default, `DOXA_URL`. */
  url?: string | undefined;
  /** The token that `doxa passport issue` printed. By default, `DOXA_PASSPORT`. */
  passport?: string | undefined;
  /** The persona that issued it, if that is not the server's own. */
  persona?: string | undefined;
  /** The longest wait for a reply, in each try. @default 60000 */
  timeoutMs?: number | undefined;
  /** How often to try again after a failure that may pass. @default 3 */
  retries?: number | undefined;
}

/**
 * A client of `doxa serve`. Keep it in your back end: its passport can name any user.
 *
 * @example
 * const client = new DoxaClient({ url: "http://127.0.0.1:3692", passport: token });
 * await client.forUser("u1").add("I moved to Ghent");
 */
export class DoxaClient extends Verbs {
  readonly #to: Destination;

  constructor(options: ClientOptions = {}) {
    const to = destination(options);
    super(to);
    this.#to = to;
  }

  /** Returns a cheap handle on one user's own memory. The id is any text or a whole number. */
  forUser(userId: string | number): Verbs {
    const id = Number.isSafeInteger(userId) ? String(userId) : userId;
    const headers = { ...this.#to.headers, "Doxa-User": encoded(id, "A user's id") };
    return new Verbs({ ...this.#to, headers });
  }
}

function destination(options: ClientOptions): Destination {
  const environment = typeof process === "undefined" ? {} : process.env;
  const { url = environment.DOXA_URL, passport = environment.DOXA_PASSPORT } = options;
  const { persona, timeoutMs = 60_000, retries = 3 } = options;
  if (!Number.isInteger(retries) || retries < 0 || !Number.isInteger(timeoutMs) || timeoutMs < 1) {
    throw new InputError("`retries` is a whole number from 0 up, and `timeoutMs` one from 1 up.");
  }
  return {
    url: server(url),
    headers: {
      Authorization: `Bearer ${token(passport)}`,
      "Content-Type": "application/json",
      ...(persona !== undefined && { "Doxa-Persona": encoded(persona, "A persona's name") }),
    },
    timeoutMs,
    retries,
  };
}

/** Returns the URL without its last slash. A wrong one is not shown: it may hold a secret. */
function server(given = ""): string {
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.href !== url.origin + url.pathname) {
    throw new InputError(
      "Give the server's URL as `url` or in DOXA_URL, like http://127.0.0.1:3692, " +
        "with no password or query.",
    );
  }
  return url.href.replace(/\/$/, "");
}

function token(passport = ""): string {
  if (!/^[!-~]+$/.test(passport.trim())) {
    throw new InputError(
      "Give a passport's token as `passport` or in DOXA_PASSPORT. " +
        "`doxa passport issue NAME` prints one.",
    );
  }
  return passport.trim();
}

/** Refuses `undefined` above all, which as text would be one user that everybody shares. */
function encoded(name: unknown, what: string): string {
  if (typeof name !== "string" || !name.trim() || !name.isWellFormed()) {
    const shown = typeof name === "string" ? JSON.stringify(name) : String(name);
    throw new InputError(`${what} must be visible, well-formed text, not ${shown}.`);
  }
  return encodeURIComponent(name);
}
