// The page's copy of the server's board, and its calls.

export const GONE = "The demo has stopped. Start it again, and this page will reconnect.";

export const board = new Map();

export const itemsOf = (...kinds) => [...board.values()].filter((item) => kinds.includes(item.kind));

export const role = () => document.querySelector("#roles :checked").value;

/** `changed` gets the items that are new or different, and whether they are the whole board. */
export function follow(changed, lost) {
  const source = new EventSource("/api/board");
  let whole = true;
  source.onerror = () => {
    whole = true;
    lost();
  };
  source.onmessage = ({ data }) => {
    if (whole) board.clear();
    const items = [];
    for (const [key, item] of Object.entries(JSON.parse(data))) {
      if (item) {
        items.push({ ...item, key, isNew: !board.has(key) });
        board.set(key, { ...item, key });
      } else {
        board.delete(key);
      }
    }
    changed(items, whole);
    whole = false;
  };
}

/** Acts as the chosen person. Resolves to what went wrong, in words, or to nothing. */
export async function call(action, fields, files = []) {
  const body = new FormData();
  for (const [name, value] of Object.entries({ ...fields, role: role() })) body.append(name, value);
  for (const file of files) body.append("file", file);
  try {
    const response = await fetch(`/api/${action}`, { method: "POST", body });
    return response.ok ? "" : await response.text();
  } catch {
    return GONE;
  }
}
