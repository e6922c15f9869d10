import type { Metadata } from 'next';
import type { Colour } from '@/lib/links/link';
import type { OwnCluster } from '@/lib/links/own';

/** An icon cannot read the page's styles, so these repeat the light theme's colours. */
const FILLS: Record<Colour, string> = {
  blue: '#1a5fd0',
  green: '#15793f',
  purple: '#7a3ccf',
  orange: '#f58a2a',
  teal: '#08757c',
  pink: '#bf2482',
  yellow: '#ecc419',
  red: '#c81e28',
};

/** The browser tab's title and icon. A cluster's name comes first, since a narrow tab shows only the start. */
export function tabOf(cluster: OwnCluster | undefined): Metadata {
  if (!cluster) return { title: { default: 'Planedeck', template: '%s · Planedeck' } };
  const { name, colour } = cluster;
  const icon =
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="7" fill="${FILLS[colour]}"/>` +
    '<path d="M16 7l9 4.5-9 4.5-9-4.5zM7 16.2l9 4.5 9-4.5M7 20.9l9 4.5 9-4.5" fill="none" stroke="#fff" stroke-width="2.2" stroke-linecap="round" stroke-linejoin="round"/></svg>';
  return {
    title: { default: `${name} · Planedeck`, template: `${name} · %s · Planedeck` },
    icons: { icon: { url: `data:image/svg+xml,${encodeURIComponent(icon)}`, type: 'image/svg+xml' } },
  };
}
