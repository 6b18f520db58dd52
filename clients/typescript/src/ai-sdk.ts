import type { LanguageModelMiddleware } from "ai";

import type { Verbs } from "./api.js";

const WINDOW = 40; // turns that are sent to `add`: enough to make up for a short outage

export interface MemoryOptions {
  /** Your own name for the chat. Without one, all of a user's chats count as one. */
  conversation?: string;
  /** The project that the turns belong to. By default they are global. */
  project?: string;
  /** The most characters of memory in a prompt. @default 2000 */
  budget?: number;
  /** Whether facts are formed before the call ends, and not just after. @default false */
  wait?: boolean;
  /** The longest wait for memory, before the model's call and again after it. @default 10000 */
  timeoutMs?: number;
  /** Is told of each failure of memory. By default, it goes to `console.warn`. */
  onError?: (error: unknown) => void;
}

type Wrapped = Parameters<NonNullable<LanguageModelMiddleware["wrapGenerate"]>>[0];
type Prompt = Wrapped["params"]["prompt"];
type Part = { type: string; text?: string; providerExecuted?: boolean };
type Turn = { role: "user" | "assistant"; content: string };

/**
 * Returns middleware for the Vercel AI SDK that gives a model one user's memory.
 *
 * What bears on the user's latest message is put before it, and the conversation is stored
 * after the reply. If memory fails, the reply still goes out.
 *
 * @example
 * const model = wrapLanguageModel({ model: base, middleware: doxaMemory(client.forUser("u1")) });
 */
export function doxaMemory(memory: Verbs, options: MemoryOptions = {}): LanguageModelMiddleware {
  const { conversation, project, budget, wait = false, timeoutMs = 10_000 } = options;
  const onError = options.onError ?? warn;
  const asGiven = new WeakMap<Prompt, Prompt>();
  let recalled = { message: "", block: "" };

  async function tolerantly<Result>(call: (signal: AbortSignal) => Promise<Result>) {
    try {
      return await call(AbortSignal.timeout(timeoutMs));
    } catch (error) {
      onError(error);
      return undefined;
    }
  }

  /** The later steps of a run get the block of its first, which has not yet seen the message. */
  async function blockFor(message: string, isLaterStep: boolean): Promise<string> {
    if (isLaterStep && recalled.message === message) return recalled.block;
    const found = await tolerantly<{ text: string }>((signal) =>
      message.trim()
        ? memory.context(message, { profile: true, project, budget, signal })
        : memory.profile({ project, budget, signal }),
    );
    recalled = { message, block: found?.text ?? "" };
    return recalled.block;
  }

  async function store(prompt: Prompt, reply: Part[]): Promise<void> {
    const goesOn = reply.some((part) => part.type === "tool-call" && !part.providerExecuted);
    const turns = turnsOf([
      ...(asGiven.get(prompt) ?? prompt),
      { role: "assistant", content: reply },
    ]);
    if (goesOn && turns.at(-1)?.role === "assistant") turns.pop();
    await tolerantly((signal) =>
      memory.add(turns.slice(-WINDOW), { conversation, project, wait, signal }),
    );
  }

  return {
    specificationVersion: "v3", // which version 6 of the SDK demands, and version 7 accepts

    async transformParams({ params }) {
      const { prompt } = params;
      const place = prompt.findLastIndex(({ role }) => role === "user");
      const latest = prompt[place];
      if (latest?.role !== "user") return params;
      const text = await blockFor(textOf(latest.content), place < prompt.length - 1);
      if (!text) return params;
      const content = [{ type: "text", text } as const, ...latest.content];
      const withMemory = prompt.with(place, { ...latest, content });
      asGiven.set(withMemory, prompt);
      return { ...params, prompt: withMemory };
    },

    async wrapGenerate({ doGenerate, params }) {
      const result = await doGenerate();
      await store(params.prompt, result.content);
      return result;
    },

    async wrapStream({ doStream, params }) {
      const { stream, ...rest } = await doStream();
      const reply: Part[] = [];
      let failed = false;
      const watched = stream.pipeThrough(
        new TransformStream({
          transform(chunk, controller) {
            if (chunk.type === "text-delta") reply.push({ type: "text", text: chunk.delta });
            if (chunk.type === "tool-call") reply.push(chunk);
            failed ||= chunk.type === "error";
            controller.enqueue(chunk);
          },
          // The stream ends only after this, so a serverless function is not frozen before it.
          flush: () => (failed ? undefined : store(params.prompt, reply)),
        }),
      );
      return { stream: watched, ...rest };
    },
  };
}

/** Of an assistant's several messages in a row, such as around tool calls, keeps the last text. */
function turnsOf(messages: { role: string; content: string | Part[] }[]): Turn[] {
  const turns: Turn[] = [];
  for (const { role, content } of messages) {
    if (role === "user") turns.push({ role, content: textOf(content) });
    if (role === "assistant" && textOf(content).trim()) {
      if (turns.at(-1)?.role === role) turns.pop();
      turns.push({ role, content: textOf(content, "") });
    }
  }
  return turns;
}

function textOf(content: string | Part[], between = "\n"): string {
  if (typeof content === "string") return content;
  return content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join(between);
}

function warn(error: unknown): void {
  console.warn(`doxa: Memory failed, and the reply goes on without it. ${String(error)}`);
}
