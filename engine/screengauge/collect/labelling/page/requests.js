// Calls to the server. A failure has a `status` only where the server answered for this corpus.

export async function fetched(address, body) {
  let response, content;
  try {
    response = await fetch(address, body && { method: "POST", body: JSON.stringify(body) });
    content = await response.blob();
  } catch {
    throw new Error(`the server does not answer. If it has stopped, run corpus label again, with --port ${location.port}`);
  }
  if (response.status === 403) {
    throw new Error("the server on this port has another secret. If it serves this corpus, copy the address that it printed, and paste it on this page");
  }
  if (!response.ok) throw Object.assign(new Error(await content.text()), { status: response.status });
  return content;
}

export async function call(address, body) {
  return parseJson(await (await fetched(address, body)).text());
}

// Parses JSON so that a long integer, in a field of the user's own, goes back as it came.
export function parseJson(text) {
  if (!/[:,[]-?\d{16}/.test(text)) return JSON.parse(text); // A reviver makes parsing several times slower.
  return JSON.parse(text, (_, value, context) => (Number.isInteger(value) && !Number.isSafeInteger(value) ? JSON.rawJSON(context.source) : value));
}
