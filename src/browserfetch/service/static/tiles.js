// The screenshot. Every call loads the page anew, so the panel marks where one load meets the next.

import { describe } from "./advice.js";
import { byId, element, fileStem } from "./dom.js";
import { showRequests } from "./facts.js";
import { loaders, picture } from "./pictures.js";
import { call } from "./service.js";

/** `requestNow` reads the form. Unless `atOnce`, the page is not loaded until the user asks. */
export function showTiles(requestNow, page, signal, atOnce) {
  const results = [page];
  const told = new Set(page.warnings.map((each) => each.message));
  let failure;

  /** `place` says where to go on, and `earlier` is the request that gave the tiles above. */
  async function take(place = {}, earlier = undefined) {
    byId("more").hidden = true;
    failure?.remove();
    const waiting = note(element("p", "quiet", "Taking the screenshot…"));
    try {
      const options = { ...(earlier ?? requestNow()), ...place };
      const shot = await call("v1/screenshot", options, signal);
      waiting.remove();
      add(shot, options);
      const next = { start_tile: shot.next_tile, version: shot.version };
      if (shot.next_tile === null) loaders.delete(byId("tiles"));
      else offer("More tiles", () => take(next, options));
    } catch (error) {
      waiting.remove();
      if (signal.aborted) return;
      failure = note(element("div", "problem", ...describe(error)));
      failure.role = "alert";
      offer("Try again", () => take(place));
    }
  }

  function add(shot, { start_tile: first = 0, version }) {
    const join = version && note(seam(shot));
    for (const warning of shot.warnings) {
      if (warning.code === "PAGE_CHANGED" || told.has(warning.message)) continue;
      told.add(warning.message);
      byId("tiles").append(element("p", "warning", ...describe(warning)));
    }
    shot.images.forEach((image, index) => {
      const number = first + index + 1;
      const stem = `${fileStem(page.title)}-${number}`;
      byId("tiles").append(picture(image, `Tile ${number} of ${shot.total_tiles}`, stem));
    });
    results.push(shot);
    showRequests(results);
    if (join) bringUp(join); // Only now is there enough below it.
  }

  function offer(label, action) {
    let taking; // The button and the viewer's Next share one load.
    const once = () => (taking ??= action());
    loaders.set(byId("tiles"), once);
    Object.assign(byId("more"), { textContent: label, hidden: false }).onclick = () => {
      byId("tiles").focus(); // The button is about to go.
      once();
    };
  }

  byId("tiles").replaceChildren();
  loaders.delete(byId("tiles"));
  if (atOnce) take();
  else offer("Take it again", () => take());
}

function note(made) {
  byId("tiles").append(made);
  bringUp(made);
  return made;
}

function bringUp(child) {
  byId("tiles").scrollTop = child.offsetTop - 12;
}

function seam(shot) {
  const again = "The page was loaded again for the tiles below";
  if (!shot.warnings.some((each) => each.code === "PAGE_CHANGED")) {
    return element("p", "note", `${again}, and no change was found.`);
  }
  const message = `${again}, and it had changed. They may not join those above.`;
  return element("p", "warning", ...describe({ code: "PAGE_CHANGED", message }));
}
