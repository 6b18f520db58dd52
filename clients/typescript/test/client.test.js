import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";

import { DoxaClient } from "doxa-client";

import { down, faulty, loseTheReply, page, refusing, serve, silence } from "./servers.js";

const { url, passport, issue } = await serve();
const client = new DoxaClient({ url, passport });
const PORT = "The API runs on port 8080";

const texts = async (user) => (await user.list()).memories.map(({ text }) => text);
const through = (proxy, options) => new DoxaClient({ url: proxy.url, passport, ...options });

test("a user's messages are stored once, found, exported and erased", async () => {
  const ana = client.forUser("ana");
  const image = { type: "image_url", image_url: { url: "A".repeat(9 * 2 ** 20) } };
  const history = [
    { role: "user", content: [{ type: "text", text: "I have a severe peanut allergy." }, image] },
    { role: "assistant", content: "Noted." },
  ];
  assert.equal((await ana.add(history, { conversation: "c1" })).added, 2);
  assert.equal((await ana.add(history, { conversation: "c1" })).added, 0);
  assert.match((await ana.context("A satay recipe", { profile: true })).text, /peanut allergy/);
  assert.deepEqual((await client.forUser("bo").recall("peanut")).hits, []);
  assert.match((await client.exportUser("ana")).text, /peanut allergy/);
  await client.eraseUser("ana");
  assert.deepEqual(await texts(ana), []);
});

test("ids and text stay text", async () => {
  const ids = ["a/../b", "a%2Fb", "a/b", "zoë 東京 🙂", "x\r\nDoxa-User: bo", " bo ", 7];
  const said = (place) => `Line ${place} "quoted" \\ ü/東京\n\ttwo 🙂`;
  await Promise.all(ids.map((id, place) => client.forUser(id).learn(said(place))));
  for (const [place, id] of ids.entries()) {
    assert.deepEqual(await texts(client.forUser(id)), [said(place)]);
    assert.equal((await client.eraseUser(id)).ids.length, 1); // the body names the header's user
  }
  assert.equal((await client.forUser(7).learn("Cut 🙂".slice(0, -1))).text, "Cut \ufffd");
});

test("a missing or broken id never stands for somebody", async () => {
  for (const id of [undefined, null, "", " ", true, NaN, 1.5, 2 ** 60, {}, "a\ud800"]) {
    assert.throws(() => client.forUser(id), { name: "InputError" });
  }
  for (const id of [undefined, "", "a\ud800"]) {
    await assert.rejects(client.eraseUser(id), { name: "InputError" });
  }
});

test("a refusal is thrown as the library's error", async () => {
  const user = client.forUser("refused");
  await assert.rejects(user.learn(" "), { name: "InputError", message: /empty/ });
  await assert.rejects(user.recall("port", { tagz: [] }), { name: "InputError", message: /tagz/ });
  await assert.rejects(user.learn(PORT, { confidence: 1n }), { name: "InputError" });
  await assert.rejects(user.get("0000000000000"), { name: "NotFoundError" });
  await assert.rejects(client.recall("port"), { name: "AccessError" });
  await assert.rejects(new DoxaClient({ url, passport: "no" }).list(), { name: "PassportError" });
});

test("a call that waits for the operator is no result", async () => {
  const persona = "équipe/1";
  const [operator, bot] = ["operator", "bot"].map(
    (name) => new DoxaClient({ url, persona, passport: issue(name, "--persona", persona) }),
  );
  const waiting = await bot.forget((await operator.learn(PORT)).id).catch((error) => error);
  assert.equal(waiting.name, "PendingError");
  assert.equal((await bot.approvalsGet(waiting.request)).id, waiting.request);
});

test("a wrong address or token is named, and a token is never shown", () => {
  for (const wrong of [{ url: "localhost:3692" }, { url: "http://me:hunter2@localhost" }]) {
    assert.throws(() => new DoxaClient({ passport, ...wrong }), { message: /DOXA_URL/ });
  }
  assert.throws(() => new DoxaClient({ url, passport: "a\nb" }), { message: /DOXA_PASSPORT/ });
  assert.ok(!inspect([client, client.forUser(1)], { depth: 9 }).includes(passport));
});

test("a server that is down is named, and nothing was written", async () => {
  const url = await down();
  await assert.rejects(new DoxaClient({ url, passport, retries: 1 }).forUser(1).learn(PORT), {
    name: "UnreachableError",
    message: new RegExp(`${url} does not answer \\(ECONNREFUSED\\).*doxa serve`),
  });
});

test("a write whose reply is lost is done once", async (context) => {
  const proxy = await faulty(context, url);
  const user = through(proxy).forUser("once");
  proxy.coming = [loseTheReply, page(502)];
  assert.equal((await user.learn(PORT)).outcome, "added");
  assert.equal((await user.learn(PORT)).outcome, "reinforced");
  await user.recall("port");
  const [key, , , second] = proxy.keys;
  assert.deepEqual(proxy.keys, [key, key, key, second, undefined]);
  assert.notEqual(key, second);
});

test("a write that may have arrived is unconfirmed, and a read is not", async (context) => {
  const proxy = await faulty(context, url);
  const user = through(proxy, { retries: 0, timeoutMs: 50 }).forUser("unconfirmed");
  proxy.coming = [silence, silence];
  await assert.rejects(user.learn(PORT), { name: "UnconfirmedError", message: /may be stored/ });
  await assert.rejects(user.recall("port"), { name: "UnreachableError", message: /timed out/ });
});

test("Retry-After is honoured up to a minute, and a signal ends the wait", async (context) => {
  const proxy = await faulty(context, url);
  const user = through(proxy).forUser("patient");
  proxy.coming = [refusing(429, "over_rate", true, { "Retry-After": "30" })];
  const signal = AbortSignal.timeout(1000); // without the header, it would retry within 250 ms
  await assert.rejects(user.recall("port", { signal }), { name: "TimeoutError" });
  proxy.coming = [refusing(429, "over_rate", true, { "Retry-After": "3600" })];
  await assert.rejects(user.recall("port"), { name: "BudgetError" });
  assert.equal(proxy.keys.length, 2);
});

test("only what may pass is tried again", async (context) => {
  for (const [fault, tries, name] of [
    [refusing(503, "unavailable", true), 2, "StorageError"],
    [refusing(504, "unconfirmed", false), 1, "UnconfirmedError"],
    [refusing(500, "failed", false), 1, "DoxaError"],
    [page(200), 1, "DoxaError"],
    [page(307, { Location: "/v1/learn" }), 1, "DoxaError"],
  ]) {
    const proxy = await faulty(context, url);
    proxy.coming = [fault, fault, fault];
    await assert.rejects(through(proxy, { retries: 1 }).forUser(1).learn(PORT), { name });
    assert.equal(proxy.keys.length, tries);
  }
});
