// A view's settings in the page's address, after the "#", so that a link or a reload restores them.

const taken = new Set();

/** Null in a notebook, whose address is not ours. */
export function claimAddress(name) {
  if (!document.body.matches("[data-voila], [data-lab-page]")) return null;
  let key = name;
  for (let count = 2; taken.has(key); count++) key = `${name}-${count}`;
  taken.add(key);
  const entries = () => new URLSearchParams(location.hash.slice(1));
  let timer;
  return {
    /** The stored settings, or null. It throws if they are damaged. */
    read() {
      const stored = JSON.parse(entries().get(key));
      if (typeof stored !== "object" || Array.isArray(stored)) throw new SyntaxError();
      return stored;
    },
    write(settings) {
      clearTimeout(timer); // browsers limit how often an address may change
      timer = setTimeout(() => {
        const all = entries();
        if (settings) all.set(key, JSON.stringify(settings));
        else all.delete(key);
        const hash = String(all) ? `#${all}` : "";
        try {
          if (hash !== location.hash) history.replaceState(null, "", location.href.split("#")[0] + hash);
        } catch { /* A page in a sandboxed frame may not change its address. */ }
      }, 40);
    },
    release: () => taken.delete(key),
  };
}
