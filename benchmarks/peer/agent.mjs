// As little of the Forward API as a streamed answer needs.
import { createInterface } from "node:readline";
import { Readable } from "node:stream";

const { QODER_FORWARD_BASE_URL, QODER_PAT, QODER_TEMPLATE_ID } = process.env;

async function request(path, { headers, ...options }) {
  const response = await fetch(`${QODER_FORWARD_BASE_URL}/${path}`, {
    ...options,
    headers: { Authorization: `Bearer ${QODER_PAT}`, ...headers },
  });
  if (!response.ok) throw new Error(`Forward answered ${response.status} to ${path}`);
  return response;
}

async function create(path, fields) {
  const headers = { "Content-Type": "application/json" };
  const response = await request(path, { method: "POST", headers, body: JSON.stringify(fields) });
  return response.json();
}

export async function openSession(owner) {
  const { id: identityId } = await create("identities", { external_id: owner });
  const { id } = await create("sessions", { template_id: QODER_TEMPLATE_ID, identity_id: identityId });
  return id;
}

export async function* ask(sessionId, question) {
  const events = `sessions/${sessionId}/events`;
  const message = { type: "user.message", content: [{ type: "text", text: question }] };
  const { data: [accepted] } = await create(events, { events: [message] });
  const query = new URLSearchParams({ "event_deltas[]": "agent.message" });
  const { body } = await request(`${events}/stream?${query}`, { headers: { "Last-Event-ID": accepted.id } });

  const input = Readable.fromWeb(body);
  try {
    for await (const line of createInterface({ input })) {
      if (!line.startsWith("data:")) continue;
      const { type, delta } = JSON.parse(line.slice("data:".length));
      if (type === "session.status_idle") break;
      if (type === "event_delta") yield delta.content.text;
    }
  } finally {
    input.destroy();
  }
}
