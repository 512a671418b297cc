// Calls to the daemon. A failure is an Error whose message can be shown as it is.

import { state } from "./state.js";
import { token } from "./token.js";

export const authorization = () => ({ Authorization: `Bearer ${token()}` });

async function call(path, options) {
  if (state.connection !== "live") throw new Error("The daemon is away, so nothing was sent.");
  let response, answer;
  try {
    response = await fetch(path, { ...options, headers: authorization() });
    answer = await response.json();
  } catch {
    throw new Error("The daemon did not answer. Check what happened before you try again.");
  }
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export const get = (path) => call(path);
export const post = (path, body) => call(path, { method: "POST", body: JSON.stringify(body) });
