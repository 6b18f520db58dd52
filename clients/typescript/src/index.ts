export type * from "./api.js";
export { DoxaClient, type ClientOptions } from "./client.js";
export {
  AccessError,
  BudgetError,
  ChangedError,
  DoxaError,
  InputError,
  NotFoundError,
  PassportError,
  PendingError,
  StorageError,
  UnconfirmedError,
  UnreachableError,
} from "./errors.js";
export type { CallOptions } from "./sender.js";
