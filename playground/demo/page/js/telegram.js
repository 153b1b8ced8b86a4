// The Telegram pane: the chosen person's private chat, or the group.

import { Chat } from "./chat.js";
import { nameOf } from "./message.js";
import { role } from "./server.js";

// Telegram shows "typing" for this long, or until the bot's next message.
const TYPING_MILLISECONDS = 5000;

export class Telegram extends Chat {
  #typingIn = "";
  #typingTimer;

  constructor() {
    super("telegram", "private");
    for (const button of this.pane.querySelectorAll("nav button")) button.onclick = () => this.open(button.value);
  }

  open(room) {
    super.open(room === "group" ? "group" : "private");
  }

  receive(items, whole) {
    const own = super.receive(items, whole);
    for (const item of whole ? [] : own) {
      if (item.kind === "note" && item.to === role()) this.toast(item.text);
      if (item.kind === "receipt") this.#typing(item.room);
      if (item.author === "agent" && item.isNew) this.#typing("");
    }
  }

  draw() {
    const inGroup = this.room === "group";
    const room = inGroup ? "group" : role();
    this.pane.classList.toggle("group", inGroup);
    for (const button of this.pane.querySelectorAll("nav button")) button.ariaPressed = button.value === this.room;
    const title = inGroup ? "The team · 4 members" : "Agent · bot";
    this.show(this.items("message").filter((item) => item.room === room), {
      subtitle: this.#typingIn === room ? "Agent is typing…" : title,
      placeholder: `${inGroup ? "Reply to" : "Message"} Agent as ${nameOf(role())}`,
    });
  }

  update(element, item) {
    super.update(element, item);
    element.classList.toggle("own", item.author === role());
  }

  #typing(room) {
    this.#typingIn = room;
    clearTimeout(this.#typingTimer);
    if (room) this.#typingTimer = setTimeout(() => this.#typing(""), TYPING_MILLISECONDS);
    this.draw();
  }
}
