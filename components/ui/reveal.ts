/** A ref for the current link of a row that scrolls sideways, which on a phone may be past the edge. */
export function reveal(link: HTMLElement | null): (() => void) | undefined {
  const row = link?.closest('nav');
  if (!link || !row) return undefined;
  // It is called once at the start, and again when the phone is turned or the window narrowed.
  const observer = new ResizeObserver(() => {
    const offset = link.getBoundingClientRect().left - row.getBoundingClientRect().left;
    row.scrollLeft += offset - (row.clientWidth - link.offsetWidth) / 2;
  });
  observer.observe(row);
  return () => observer.disconnect();
}
