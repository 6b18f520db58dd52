import type { Refusal } from "./api.js";

/** The base of all of Doxa's errors. A message names the cause and the way out. */
export class DoxaError extends Error {
  override name = "DoxaError";
}

/** An argument is wrong. Nothing was written. */
export class InputError extends DoxaError {
  override name = "InputError";
}

/** The memories no longer stand as the caller saw them. Nothing was written. */
export class ChangedError extends InputError {
  override name = "ChangedError";
}

/** No memory has that id. */
export class NotFoundError extends DoxaError {
  override name = "NotFoundError";
}

/** The caller's passport, or a space's policy, does not allow it. Nothing was written. */
export class AccessError extends DoxaError {
  override name = "AccessError";
}

/** The call needs the operator's approval, and waits in the queue. `request` is its id. */
export class PendingError extends AccessError {
  override name = "PendingError";

  constructor(
    message: string,
    readonly request: string,
  ) {
    super(message);
  }
}

/** The passport is unknown, revoked or out of date. */
export class PassportError extends AccessError {
  override name = "PassportError";
}

/** The passport's rate, or its calls for this hour, are spent. */
export class BudgetError extends AccessError {
  override name = "BudgetError";
}

/** The server's disk, database or models are not available. */
export class StorageError extends DoxaError {
  override name = "StorageError";
}

/** The server does not answer. Nothing was written. */
export class UnreachableError extends StorageError {
  override name = "UnreachableError";
}

/** The server or its database went during a write, which may be stored. */
export class UnconfirmedError extends StorageError {
  override name = "UnconfirmedError";
}

const BY_STATUS: Partial<Record<Refusal["status"], typeof DoxaError>> = {
  malformed: InputError,
  too_large: InputError,
  invalid: InputError,
  changed: ChangedError,
  not_found: NotFoundError,
  unauthenticated: PassportError,
  denied: AccessError,
  wrong_host: AccessError,
  over_rate: BudgetError,
  over_budget: BudgetError,
  unavailable: StorageError,
  unconfirmed: UnconfirmedError,
};

/** Returns the error that a refusal stands for. */
export function errorOf({ status, reason, request }: Refusal): DoxaError {
  return request ? new PendingError(reason, request) : new (BY_STATUS[status] ?? DoxaError)(reason);
}
