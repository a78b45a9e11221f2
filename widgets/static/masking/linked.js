// Settings that must follow others, whichever control makes the change.

const ANY_WORD = -1; // as in settings.py
const BEHIND_LOSSES = ["model", "passage", "rate", "mask_share", "random_share", "corpus"];
const TEXTS = ["first", "sample", "passage", "sentence", "phrase"];
const rest = (share) => Number((1 - share).toFixed(6));

/** A typed text goes to the other screens that show their example, or a text typed elsewhere. */
function carried(page, text, from) {
  const { settings, spec: { opening } } = page;
  const follows = (name) => name !== from && (settings[name] === opening[name] || settings.borrowed.includes(name));
  const copies = Object.fromEntries(TEXTS.filter((name) => follows(name) && !page.overLimit({ [name]: text })).map((name) => [name, text]));
  if ("first" in copies && follows("second")) copies.second = "";
  const borrowed = new Set([...settings.borrowed, ...Object.keys(copies)]);
  borrowed.delete(from);
  return { ...copies, borrowed: [...borrowed] };
}

function withCarried(page, asked) {
  const [name] = Object.keys(asked);
  const { settings } = page;
  if (asked[name] === settings[name]) return asked;
  if (name === "second") return { ...asked, borrowed: settings.borrowed.filter((each) => each !== name) };
  return TEXTS.includes(name) ? { ...carried(page, asked[name], name), ...asked } : asked;
}

function consequences(changes, settings) {
  const changed = (name) => name in changes && changes[name] !== settings[name];
  return {
    ...(BEHIND_LOSSES.some(changed) && { trials: 0 }), // slow work starts only from its button
    ...(changed("sentence") && { blanks: [ANY_WORD], blank: ANY_WORD }),
    ...(changed("mask_share") && { random_share: Math.min(settings.random_share, rest(changes.mask_share)) }),
    ...(changed("random_share") && { mask_share: Math.min(settings.mask_share, rest(changes.random_share)) }),
  };
}

/** The page, with the members of `own` in place of its own. */
function altered(page, own) {
  return new Proxy(page, {
    get(target, name) {
      const value = Object.hasOwn(own, name) ? own[name] : target[name];
      return typeof value === "function" ? value.bind(target) : value;
    },
  });
}

/** The page, with a `set` that also makes the changes that follow. */
export function linked(page) {
  const set = (asked, options) => {
    const changes = withCarried(page, asked);
    return page.set({ ...consequences(changes, page.settings), ...changes }, options);
  };
  return altered(page, { set });
}

/** A linked page as Next sentence sees it: `first` and `second` are Input's only until either is typed here. */
export function withOwnPair(page) {
  const pair = () => {
    const [first = page.settings.first, second = page.settings.second] = page.settings.next_pair;
    return { first, second };
  };
  const set = (asked) => {
    const { first, second } = { ...pair(), ...asked };
    const isNewA = first !== pair().first && !("second" in asked); // and so no swap
    return page.set({ next_pair: [first, second], ...(isNewA && carried(page, first)) });
  };
  return altered(page, { set, get settings() { return { ...page.settings, ...pair() }; } });
}
