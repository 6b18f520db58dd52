import { InputError } from "./errors.js";

const BOUNDARIES = ["project", "user_id"]; // never repaired, or two of them could become one
const READ_BY_ADD = ["role", "type", "content", "text", "parts"];

/** Encodes a request's fields. Half of an emoji, as `slice` can leave, becomes U+FFFD. */
export function asJson(fields: Record<string, unknown>): string {
  try {
    const messages = withoutAttachments(fields.messages);
    return JSON.stringify({ ...fields, messages }, (name, value: unknown) =>
      typeof value === "string" && !BOUNDARIES.includes(name) ? value.toWellFormed() : value,
    );
  } catch (cause) {
    throw new InputError(`An argument cannot be sent as JSON: ${String(cause)}`, { cause });
  }
}

/** Keeps the fields that `add` reads, so that an image does not count towards a request's limit. */
function withoutAttachments(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutAttachments);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    READ_BY_ADD.map((name) => [name, withoutAttachments(Reflect.get(value, name))]),
  );
}
