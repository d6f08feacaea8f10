// Stops what could change data and does not pass the browser's filter of requests.

const nothing = function () {};
WebSocket.prototype.send = nothing;
HTMLFormElement.prototype.submit = nothing;
window.open = () => null;
window.addEventListener(
  "submit",
  (event) => event.target.method === "dialog" || event.preventDefault(),
  true,
);
for (const name of ["WebSocketStream", "WebTransport", "RTCPeerConnection", "webkitRTCPeerConnection"])
  delete window[name];

// What the browser fetches by a page's speculation rules does not pass the filter.
const scripts = document.getElementsByTagName("script");
new MutationObserver(() => {
  for (const each of [...scripts]) if (each.type === "speculationrules") each.remove();
}).observe(document, { subtree: true, childList: true });

// This script does not reach into a worker, which could open a socket of its own.
window.Worker = window.SharedWorker = class extends EventTarget {
  port = new MessageChannel().port1;
  postMessage() {}
  terminate() {}
};
if (window.ServiceWorkerContainer) ServiceWorkerContainer.prototype.register = () => new Promise(nothing);
