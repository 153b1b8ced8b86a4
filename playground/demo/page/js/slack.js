// The Slack pane: a channel, or one of its threads.

import { Chat } from "./chat.js";
import { make, redraw } from "./dom.js";
import { nameOf } from "./message.js";
import { role } from "./server.js";

export class Slack extends Chat {
  constructor() {
    super("slack", "");
    this.find(".back").onclick = () => this.#go("");
  }

  open(room = "") {
    super.open(room);
  }

  draw() {
    const here = (item) => item.room === this.room || (!this.room && item.root);
    const items = this.items("message", "note").filter((item) => here(item) && (item.to ?? role()) === role());
    this.find(".back").hidden = !this.room;
    this.show(items, {
      subtitle: this.room ? "Thread in # general" : "# general",
      placeholder: `${this.room ? "Reply to" : "Ask"} @Agent as ${nameOf(role())}`,
    });
  }

  create(item) {
    if (item.kind === "message") return super.create(item);
    return make("p", { className: "note", role: "alert" }, make("small", {}, "Only visible to you"), item.text);
  }

  update(element, item) {
    if (item.kind !== "message") return;
    super.update(element, item);
    if (!item.root) return;
    const count = this.items("message").filter((other) => other.room === item.room).length - 1;
    const label = `${count} ${count === 1 ? "reply" : "replies"}`;
    redraw(element.querySelector(".replies"), [label, this.room], () => [
      this.room ? make("span", {}, label) : make("button", { onclick: () => this.#go(item.room) }, label),
    ]);
  }

  #go(room) {
    this.open(room);
    this.find(".scroller").focus();
  }
}
