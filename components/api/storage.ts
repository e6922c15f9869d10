/* Storage may be full or switched off. A draft then lasts as long as its page. */

export function loadStored<Value>(area: 'localStorage' | 'sessionStorage', key: string): Value | undefined {
  try {
    return JSON.parse(window[area].getItem(key) ?? '') as Value;
  } catch {
    return undefined;
  }
}

/** Undefined removes it. */
export function saveStored(area: 'localStorage' | 'sessionStorage', key: string, value: unknown): void {
  try {
    if (value === undefined) window[area].removeItem(key);
    else window[area].setItem(key, JSON.stringify(value));
  } catch {
    // See above.
  }
}
