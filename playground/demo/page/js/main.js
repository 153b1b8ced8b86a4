// Joins the server's board to the parts of the page.

import { drawBridge, drawDrills, drawSetting } from "./controls.js";
import { drawEvents } from "./events.js";
import { narrate, narrateDrill } from "./narrator.js";
import { follow, GONE } from "./server.js";
import { Slack } from "./slack.js";
import { Telegram } from "./telegram.js";

const chats = [new Slack(), new Telegram()];
const drawers = { setting: drawSetting, bridge: drawBridge, drill: narrateDrill };
const welcome = document.querySelector("#narrator p").textContent;

document.getElementById("roles").onchange = () => chats.forEach((chat) => chat.draw());

follow(
  (items, whole) => {
    if (whole) narrate(welcome);
    for (const item of items) drawers[item.kind]?.(item);
    for (const chat of chats) chat.receive(items, whole);
    drawDrills();
    drawEvents();
  },
  () => {
    narrate(GONE, "bad");
    drawBridge({ state: "stopped" });
  },
);
