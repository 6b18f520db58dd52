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
  if (reply.status !== 200) throw new Error(body.reason);
  return body;
}

/** Trades the launch link's token for the key, and takes the token out of the address. */
export async function enter() {
  const [, token] = location.hash.match(/^#token=([\w-]*)/) ?? [];
  if (token === undefined) return;
  history.replaceState(null, "", "/");
  try {
    localStorage.setItem(KEY, (await call("enter", {}, token)).key);
  } catch (error) {
    if (!localStorage.getItem(KEY)) throw error; // or else this browser may be in already
  }
}
