// Asking the endpoint, through the same route as any chat client.

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

// Calls `onText` with the text so far. `result` is the reply's `tts_rag`: null for small talk.
export async function ask(body, { onText, ...sending }) {
  const response = await post("v1/chat/completions", { ...body, stream: true }, sending);
  let text = "";
  let result;
  for await (const chunk of events(response.body)) {
    if (chunk.error) throw new Refusal(chunk.error.message);
    if ("tts_rag" in chunk) result = chunk.tts_rag;
    const piece = chunk.choices[0]?.delta.content ?? "";
    text += piece;
    if (piece) onText?.(text);
  }
  if (result === undefined) throw new Refusal("The answer broke off. Ask again.");
  return { text, result };
}

export async function storedDocument(id, sending) {
  return (await post("v1/document", { id }, sending)).json();
}

export const sendFeedback = (source, label, sending) =>
  post("v1/feedback", { source, label }, sending);

export async function hasIndex() {
  return (await (await fetch("health")).json()).index;
}

async function post(route, body, { key, signal }) {
  const headers = { "Content-Type": "application/json" };
  if (/[^ -~]/.test(key)) throw new Refusal("That API key is wrong.", 401);
  if (key) headers.Authorization = `Bearer ${key}`;
  const response = await fetch(route, {
    method: "POST",
    headers,
    body: JSON.stringify(body),
    signal,
  });
  if (response.ok) return response;
  const reply = await response.json().catch(() => ({}));
  const message = reply.error?.message ?? `The server answered HTTP ${response.status}.`;
  throw new Refusal(message, response.status);
}

async function* events(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (unread + read.value).split("\n");
    unread = lines.pop();
    for (const line of lines) if (line.startsWith("data: {")) yield JSON.parse(line.slice(6));
  }
}
