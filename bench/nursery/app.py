"""Serve the nursery: ``python -m nursery.app PORT FOLDER``. What a page commits goes to FOLDER/saved.json."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from nursery.episodes import FAULTS, PLANS
from nursery.layout import LAYERS, ORDERS, ROW_HEIGHT, SCREENS, STRIPE_STEP, TABLE_TOP, Item, row

STYLE = f"""
* {{ box-sizing: border-box; font: 14px/18px sans-serif; white-space: nowrap }}
body {{ margin: 0 }} a {{ line-height: 30px; text-align: center }}
#stripe {{ position: fixed; inset: 0 0 auto; height: 6px; z-index: 9 }}
footer {{ position: fixed; right: 20px; bottom: 8px; color: #555 }}
table {{ position: absolute; left: 20px; top: {TABLE_TOP}px; border-spacing: 0 }}
td {{ width: 150px; min-width: 150px; height: {ROW_HEIGHT}px; padding: 0 }}
td button {{ display: block; width: 90px; height: 30px }}
#layer-stock {{ height: 1000px }}
#layer-confirm {{ position: fixed; inset: 0; background: #0006 }}
#layer-confirm::before {{ content: ''; position: fixed; inset: 180px 240px 200px 230px; background: #fff }}
"""
SCRIPT = """
const state = {}, byId = id => document.getElementById(id);
function show(screen) {
  for (const layer of document.querySelectorAll('section')) {
    layer.hidden = !screens[screen].includes(layer.id.slice(6));
    layer.inert = screen == 'confirm' && layer.id != 'layer-confirm';
  }
  byId('stripe').style.background = `rgb(${stripeStep * Object.keys(screens).indexOf(screen)}, 120, 60)`;
}
function commit(by) {
  state.by = by;
  for (const input of document.querySelectorAll('input'))
    state[input.id] = ['radio', 'checkbox'].includes(input.type) ? input.checked : input.value;
  if (by == 'reorder') fetch('/', {method: 'POST', body: JSON.stringify(state)});
  show('saved');
}
function lose(control, loss) {
  const area = control.closest('label') ?? control;
  if (loss == 'dead') control.onclick = null;
  if (loss == 'covered') {
    const cover = document.createElement('div');
    cover.style.cssText = area.style.cssText;
    area.after(cover);
  }
  const events = {
    swallowed: ['pointerdown', 'mousedown', 'mouseup', 'click'], keys: ['keydown', 'beforeinput'],
  };
  for (const name of events[loss] ?? [])
    addEventListener(name, event => {
      if (area.contains(event.target)) { event.preventDefault(); event.stopImmediatePropagation(); }
    }, true);
}
show('home');
"""


def element(item: Item, placed: bool = True) -> str:
    """Give an item's HTML."""
    style = (
        'style="position:absolute;left:{}px;top:{}px;width:{}px;height:{}px"'.format(*item.box)
        if placed
        else ""
    )
    common = f'id="{item.id}" {style}'
    if item.kind == "text":
        return f"<div {common}>{item.label}</div>"
    if item.kind in ("radio", "checkbox"):
        tick = f'<input id="{item.id}" type="{item.kind}" name="{item.kind}">'
        return f"<label {style}>{tick} {item.label}</label>"
    if item.kind in ("field", "range"):
        return f'<input {common} type="{item.kind.replace("field", "text")}" aria-label="{item.label}">'
    common += f' onclick="{item.does};return false"'
    if item.kind == "link":
        return f'<a href="#" {common}>{item.label}</a>'
    if item.glyph:
        return f'<button {common} aria-label="{item.label}">{item.glyph}</button>'
    return f'<button {common} role="{item.kind}">{item.label}</button>'


def section(name: str) -> str:
    """Give a layer's HTML. The orders are in a table."""
    rows = [row(number) for number in ORDERS] if name == "orders" else []
    body = "".join(element(item) for item in LAYERS[name] if not any(item in cells for cells in rows))
    if rows:
        lines = ("".join(f"<td>{element(cell, placed=False)}</td>" for cell in cells) for cells in rows)
        body += "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"
    role = {"nav": "navigation", "menu": "menu", "confirm": "dialog"}.get(name, "group")
    return f'<section id="layer-{name}" role="{role}">{body}</section>'


def page(seed: int) -> str:
    """Give the whole page, which loses an input if this seed's fault says so."""
    script = f"const screens = {json.dumps(SCREENS)}, stripeStep = {STRIPE_STEP};{SCRIPT}"
    fault = FAULTS.get(seed)
    if fault and fault.loss:
        script += f"lose(byId('{PLANS[seed // 100][fault.at].control}'), '{fault.loss}');"
    return (
        f'<!doctype html><meta charset="utf-8"><title>Fernhill</title><style>{STYLE}</style>'
        '<div id="stripe"></div>'
        f"{''.join(map(section, LAYERS))}<footer>Visit {seed}</footer><script>{script}</script>"
    )


class Handler(BaseHTTPRequestHandler):
    """Answer a GET with the page, and store a POST's body."""

    def do_GET(self) -> None:
        self.answer(page(int(parse_qs(urlsplit(self.path).query).get("seed", ["-1"])[0])).encode())

    def do_POST(self) -> None:
        Path(sys.argv[2], "saved.json").write_bytes(self.rfile.read(int(self.headers["Content-Length"])))
        self.answer(b"")

    def answer(self, body: bytes) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
