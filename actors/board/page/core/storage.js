// Small values that outlive a reload. Where a browser refuses storage, they last until one.

function keeper(area) {
  const known = new Map();
  addEventListener("storage", ({ key }) => known.delete(key)); // another tab has written it
  return {
    get(name) {
      try {
        if (!known.has(name)) known.set(name, JSON.parse(window[area].getItem(name)));
      } catch {
        known.set(name, null);
      }
      return known.get(name);
    },
    set(name, value) {
      known.set(name, value);
      try {
        if (value === null) window[area].removeItem(name);
        else window[area].setItem(name, JSON.stringify(value));
      } catch {
        // It is still in memory.
      }
    },
  };
}

export const thisTab = keeper("sessionStorage");
export const everyTab = keeper("localStorage");
