import assert from "node:assert/strict";
import { describe, test } from "node:test";

import * as ai7 from "ai";
import { MockLanguageModelV4 } from "ai/test";
import * as ai6 from "ai6";
import { MockLanguageModelV3 } from "ai6/test";
import { DoxaClient } from "doxa-client";
import { doxaMemory } from "doxa-client/ai-sdk";
import { z } from "zod";

import { down, faulty, serve, silence } from "./servers.js";

const { url, passport } = await serve();
const client = new DoxaClient({ url, passport });
const ALLERGY = "I have a severe peanut allergy.";
const QUESTION = "Give me a satay recipe";

const newUser = () => client.forUser(crypto.randomUUID());
const asks = (content) => ({ role: "user", content });
const text = (text) => ({ type: "text", text });
const looking = () => [
  text("Let me look in the pantry."),
  { type: "tool-call", toolCallId: crypto.randomUUID(), toolName: "pantry", input: "{}" },
];

async function turns(user) {
  const { memories } = await user.list({ kind: "turn" });
  return memories.map(({ text }) => text).reverse();
}

/** A mock model that gives these steps, whole or as a stream. */
function scripted(Mock, steps) {
  const ending = (content) => ({
    finishReason: { unified: content.at(-1).type === "tool-call" ? "tool-calls" : "stop" },
    usage: { inputTokens: {}, outputTokens: {} },
  });
  const chunks = (part) =>
    part.type === "text"
      ? [
          { type: "text-start", id: "t" },
          ...[...part.text].map((delta) => ({ type: "text-delta", id: "t", delta })),
          { type: "text-end", id: "t" },
        ]
      : [part];
  return new Mock({
    async doGenerate() {
      const content = steps.shift();
      return { content, warnings: [], ...ending(content) };
    },
    async doStream() {
      const content = steps.shift();
      const all = [...content.flatMap(chunks), { type: "finish", ...ending(content) }];
      return { stream: ReadableStream.from(all) };
    },
  });
}

for (const [version, ai, Mock] of [
  [7, ai7, MockLanguageModelV4],
  [6, ai6, MockLanguageModelV3],
]) {
  for (const verb of ["generateText", "streamText"]) {
    /** Returns the reply, the history after it, and the latest user message of each request. */
    async function run(middleware, messages, ...steps) {
      const mock = scripted(Mock, steps);
      const result = await ai[verb]({
        model: ai.wrapLanguageModel({ model: mock, middleware }),
        messages,
        tools: { pantry: ai.tool({ inputSchema: z.object({}), execute: () => "TOOL: rice" }) },
        stopWhen: ai.stepCountIs(steps.length),
        onError() {},
      });
      return {
        reply: await result.text,
        history: [
          ...messages,
          ...((await result.responseMessages) ?? (await result.response).messages),
        ],
        shown: [...mock.doGenerateCalls, ...mock.doStreamCalls].map(({ prompt }) =>
          prompt.findLast(({ role }) => role === "user").content.map((part) => part.text),
        ),
      };
    }

    describe(`${verb} of version ${version}`, () => {
      test("a model remembers in a new chat, and for that user alone", async () => {
        const user = newUser();
        const first = doxaMemory(user, { conversation: "c1", wait: true });
        await run(first, [asks(ALLERGY)], [text("Noted.")]);
        const second = doxaMemory(user, { conversation: "c2" });
        const { shown } = await run(second, [asks(QUESTION)], [text("Use seeds.")]);
        assert.match(shown[0][0], /peanut allergy/);
        assert.equal(shown[0][1], QUESTION);
        assert.deepEqual(await turns(user), [ALLERGY, "Noted.", QUESTION, "Use seeds."]);
        const other = await run(doxaMemory(newUser()), [asks(QUESTION)], [text("Use peanuts.")]);
        assert.deepEqual(other.shown, [[QUESTION]]);
      });

      test("tool runs and a resent history store each turn once", async () => {
        const user = newUser();
        await user.learn("The user cooks on a wok");
        const say = (messages, ...steps) => run(doxaMemory(user), messages, ...steps);
        const first = await say([asks(QUESTION)], looking(), looking(), [text("Use rice.")]);
        assert.match(first.shown[0][0], /wok/);
        assert.deepEqual(first.shown, Array(3).fill(first.shown[0]));
        const kept = [asks(QUESTION), { role: "assistant", content: first.reply }];
        const { history } = await say([...kept, asks("Go on")], looking(), [text("Soak it.")]);
        await say([...history, asks("Go on")], looking(), [text("Boil it.")]);
        await say([...history, asks("Go on")], [text("Steam it.")]); // generated again
        const later = ["Go on", "Soak it.", "Go on", "Boil it.", "Steam it."];
        assert.deepEqual(await turns(user), [QUESTION, "Use rice.", ...later]);
      });

      test("a run that ends at a tool call, or starts with a picture, loses nothing", async () => {
        const user = newUser();
        const stopped = await run(doxaMemory(user), [asks(ALLERGY)], looking());
        assert.deepEqual(await turns(user), [ALLERGY]);
        const { history } = await run(doxaMemory(user, { wait: true }), stopped.history, [
          text("Noted."),
        ]);
        const picture = asks([{ type: "file", mediaType: "image/png", data: new Uint8Array(4) }]);
        const { shown } = await run(doxaMemory(user), [...history, picture], [text("Nuts!")]);
        assert.match(shown[0][0], /peanut allergy/);
        assert.deepEqual(await turns(user), [ALLERGY, "Noted.", "Nuts!"]);
      });

      test("the reply goes out while the server is down, and that is logged", async (context) => {
        const warn = context.mock.method(console, "warn", () => {});
        const user = new DoxaClient({ url: await down(), passport, retries: 0 }).forUser("ana");
        const { reply } = await run(doxaMemory(user), [asks(ALLERGY)], [text("Noted.")]);
        assert.equal(reply, "Noted.");
        assert.equal(warn.mock.callCount(), 2);
        assert.match(warn.mock.calls[1].arguments[0], /Memory failed.*does not answer/);
      });

      test("the reply goes out while the server is silent", async (context) => {
        const proxy = await faulty(context, url);
        proxy.coming = [silence, silence];
        const user = new DoxaClient({ url: proxy.url, passport }).forUser("ana");
        const failures = [];
        const memory = doxaMemory(user, { timeoutMs: 50, onError: (e) => failures.push(e.name) });
        assert.equal((await run(memory, [asks(ALLERGY)], [text("Noted.")])).reply, "Noted.");
        assert.deepEqual(failures, ["TimeoutError", "TimeoutError"]);
      });

      if (verb === "streamText") {
        test("a reply that breaks off is not stored", async () => {
          const user = newUser();
          const broken = [text("Use pea"), { type: "error", error: new Error("overloaded") }];
          await run(doxaMemory(user), [asks(QUESTION)], broken);
          assert.deepEqual(await turns(user), []);
        });
      }
    });
  }
}
