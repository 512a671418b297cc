// The token arrives once, in the fragment, and is kept for this tab alone.

import { thisTab } from "./storage.js";

export const token = () => thisTab.get("token");

export function takeToken() {
  const given = /^#token=([\w.~-]+)$/.exec(location.hash);
  if (!given) return false;
  thisTab.set("token", given[1]);
  history.replaceState(null, "", location.pathname);
  return true;
}

export const randomHex = (bytes) => hex(crypto.getRandomValues(new Uint8Array(bytes)));

const hex = (bytes) => [...bytes].map((each) => each.toString(16).padStart(2, "0")).join("");

/** Whether whoever has the port knows the token already. Throws if nobody has it. */
export async function serverKnowsToken(signal) {
  const challenge = randomHex(16);
  const { proof } = await (await fetch(`/healthz?challenge=${challenge}`, { signal })).json();
  const bytes = (text) => new TextEncoder().encode(text);
  const hmac = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", bytes(token()), hmac, false, ["sign"]);
  const expected = await crypto.subtle.sign(
    hmac,
    key,
    bytes(`board ${location.port} ${challenge}`),
  );
  return proof === hex(new Uint8Array(expected));
}
