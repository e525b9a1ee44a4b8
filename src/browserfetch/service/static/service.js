// Calls the service, with the token. Every failure comes out as a Failure.

import { byId } from "./dom.js";

export const needsToken = !byId("token-field").hidden;
export const endpoint = (path) => new URL(path, location.href).href;

export class Failure extends Error {
  constructor({ code, message, body = "" }) {
    super(message);
    this.code = code;
    this.body = body;
  }
}

/** A POST of `request`, or without one a GET. */
export async function call(path, request, signal) {
  const token = byId("token").value.replace(/^\s*(Bearer\s+)?|\s+$/gi, "");
  const headers = { "Content-Type": "application/json" };
  // No token holds anything else, and a header cannot.
  if (/^[!-~]+$/.test(token)) headers.Authorization = `Bearer ${token}`;
  const method = request ? "POST" : "GET";
  let response, reply;
  try {
    response = await fetch(path, { method, headers, body: JSON.stringify(request), signal });
    reply = await response.json();
  } catch {
    // No answer, or none in JSON: both are told below.
  }
  if (response?.ok && reply !== undefined) return reply;
  if (reply?.error?.code === "UNAUTHORIZED") {
    const message = token
      ? "That token is wrong. Use the one that the service was started with."
      : "Enter the token that the service was started with.";
    throw new Failure({ code: "UNAUTHORIZED", message });
  }
  if (reply?.error?.code) throw new Failure(reply.error);
  const message = response
    ? `The service, or a proxy before it, gave no usable answer (status ${response.status}).`
    : "The service did not answer. Is it still running?";
  throw new Failure({ code: "NO_ANSWER", message });
}
