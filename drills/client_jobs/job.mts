// The main job with the TypeScript client. With the argument `down`, print its error.
import assert from "node:assert/strict";

import { DoxaClient, UnreachableError, type Answer } from "doxa-client";

const client = new DoxaClient();
const id = "typescript/zoë\n1";
const user = client.forUser(id);
const history = [
  { role: "user", content: "I have a severe peanut allergy." },
  { role: "assistant", content: "Noted." },
];

try {
  assert.equal((await user.add(history, { conversation: "c1" })).added, 2);
  assert.equal((await user.add(history, { conversation: "c1" })).added, 0);
  assert.match((await user.context("Give me a satay recipe", { profile: true })).text, /peanut/);
  await user.learn("The user lives in Porto");
  assert.equal((await user.learn("The user now lives in Ghent")).outcome, "superseded");
  const answer: Answer = await user.ask("Where does the user live?");
  assert.match(answer.text ?? "", /Ghent/);
  assert.ok((await user.ask("What is the user's shoe size?")).abstained);
  // @ts-expect-error The types know the kinds, as the server does.
  await assert.rejects(user.learn("Likes tea", { kind: "whim" }), { name: "InputError" });
  assert.match((await client.exportUser(id)).text, /Ghent/);
  await client.eraseUser(id);
  assert.deepEqual((await user.recall("Ghent")).hits, []);
} catch (error) {
  if (!(error instanceof UnreachableError && process.argv.includes("down"))) throw error;
  console.log(error.message);
}
