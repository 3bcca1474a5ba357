// Asking the endpoint, through the same route as any chat client.

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

// Calls `onText` with the answer so far, and returns the reply's `tts_rag` field.
export async function ask(body, { key, signal, onText }) {
  const headers = { "Content-Type": "application/json" };
  if (/[^ -~]/.test(key)) throw new Refusal("", 401);
  if (key) headers.Authorization = `Bearer ${key}`;
  const response = await fetch("v1/chat/completions", {
    method: "POST",
    headers,
    body: JSON.stringify({ ...body, stream: true }),
    signal,
  });
  if (!response.ok) {
    const reply = await response.json().catch(() => ({}));
    const message = reply.error?.message ?? `The server answered HTTP ${response.status}.`;
    throw new Refusal(message, response.status);
  }
  let text = "";
  let result;
  for await (const chunk of events(response.body)) {
    if (chunk.error) throw new Refusal(chunk.error.message);
    result ??= chunk.tts_rag;
    const piece = chunk.choices[0]?.delta.content;
    if (piece) onText((text += piece));
  }
  if (!result) throw new Refusal("The answer broke off. Ask again.");
  return result;
}

export async function hasIndex() {
  return (await (await fetch("health")).json()).index;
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
