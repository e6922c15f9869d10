/** A ref for the current link of a row that scrolls sideways, which on a phone may be past the edge. */
export function reveal(link: HTMLElement | null): void {
  const row = link?.parentElement;
  if (!link || !row || row.scrollWidth <= row.clientWidth) return;
  const offset = link.getBoundingClientRect().left - row.getBoundingClientRect().left;
  row.scrollLeft += offset - (row.clientWidth - link.offsetWidth) / 2;
}
