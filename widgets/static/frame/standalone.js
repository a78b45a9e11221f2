// Follows boot.js in a page that carries its own picture: a saved page, or an app's page while its
// kernel starts. In the second case, messages wait in `queue` until the kernel has joined.

const { traits, libraries } = JSON.parse(document.getElementById("lab-stored").textContent);
const queue = libraries ? null : [];
const model = { libraries, queue, get: (name) => traits[name], send: (...message) => queue.push(message), on() {}, off() {} };
render({ model, el: document.getElementById("lab-host") });
