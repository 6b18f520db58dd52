import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { buffer } from "node:stream/consumers";
import { after } from "node:test";

/** Starts `doxa serve` from the PATH, on a scratch store with no models, until the tests end. */
export async function serve() {
  const folder = mkdtempSync(join(tmpdir(), "doxa-client-"));
  const others = Object.entries(process.env).filter(([name]) => !/^(DOXA|XDG)_/.test(name));
  const env = {
    ...Object.fromEntries(others),
    DOXA_HOME: join(folder, "store"),
    DOXA_KEY_FILE: join(folder, "keyring"),
    DOXA_CHECKPOINTS: join(folder, "checkpoints"),
    DOXA_CONFIG: join(folder, "config.toml"),
  };
  writeFileSync(env.DOXA_CONFIG, 'embedder = "none"\nstance = "none"\nreader = "none"\n');
  const issue = (...words) => {
    const command = ["passport", "issue", ...words, "--json"];
    return JSON.parse(execFileSync("doxa", command, { env, cwd: folder, stdio: "pipe" })).token;
  };
  const passport = issue("shop", "--application");
  const server = spawn("doxa", ["serve", "--port", "0"], { env, cwd: folder });
  after(async () => {
    if (server.kill()) await once(server, "exit");
    rmSync(folder, { recursive: true });
  });
  for await (const line of createInterface(server.stdout)) {
    return { url: line.replace("Serving at ", ""), passport, issue };
  }
  throw new Error(`doxa serve did not start: ${await buffer(server.stderr)}`);
}

/** A proxy at which each request meets the next fault in `coming`, or else is passed on. */
export async function faulty(context, target) {
  const proxy = { coming: [], keys: [] };
  const server = createServer(async (request, response) => {
    proxy.keys.push(request.headers["idempotency-key"]);
    const body = await buffer(request);
    const pass = () =>
      fetch(target + request.url, { method: "POST", headers: request.headers, body });
    const fault = proxy.coming.shift();
    if (fault) return fault(response, pass);
    const reply = await pass();
    response.writeHead(reply.status).end(await reply.text());
  });
  proxy.url = await listen(server);
  context.after(() => server.close().closeAllConnections());
  return proxy;
}

/** The URL of a server of ours that has stopped. */
export async function down() {
  const server = createServer();
  const url = await listen(server);
  await once(server.close(), "close");
  return url;
}

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

export async function loseTheReply(response, pass) {
  await pass();
  response.destroy();
}

export const silence = () => {};

export const page = (code, headers) => (response) =>
  response.writeHead(code, headers).end("<html>Not Doxa</html>");

export const refusing = (code, status, retryable, headers) => (response) =>
  response
    .writeHead(code, headers)
    .end(JSON.stringify({ status, reason: "As the server says.", retryable }));
