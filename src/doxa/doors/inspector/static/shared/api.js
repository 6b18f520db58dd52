// Calls to the service. The key lies in this origin's storage, which no other port can read.

const KEY = "doxa.key";

export async function call(verb, fields = {}, key = localStorage.getItem(KEY)) {
  let reply;
  try {
    reply = await fetch(`/v1/${verb}`, {
      method: "POST",
      headers: { Authorization: `Bearer ${key}`, "Content-Type": "application/json" },
      body: JSON.stringify(fields),
      credentials: "omit",
    });
  } catch {
    throw new Error("The inspector has stopped. Run `doxa ui` again, and open its link.");
  }
  const body = await reply.json();
  if (reply.status !== 200) throw Object.assign(new Error(body.reason), { status: body.status });
  return body;
}

/** Trades a launch link's token for the key, takes it out of the address, and says if it did. */
export async function enter() {
  const [, token] = location.hash.match(/^#token=([\w-]*)/) ?? [];
  if (token === undefined) return false;
  history.replaceState(null, "", "/");
  try {
    localStorage.setItem(KEY, (await call("enter", {}, token)).key);
  } catch (error) {
    if (!localStorage.getItem(KEY)) throw error; // or else this browser may be in already
  }
  return true;
}
