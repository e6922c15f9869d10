'use client';

import { Search } from 'lucide-react';
import { lazy, Suspense, useEffect, useState, type ReactNode } from 'react';

const load = (): Promise<typeof import('./palette')> => import('./palette');
const Palette = lazy(() => load().then((module) => ({ default: module.Palette })));

/** Opens the command palette, whose code is fetched on first use. */
export function PaletteButton(): ReactNode {
  const [open, setOpen] = useState(false);
  useEffect(() => {
    const mounted = new AbortController();
    const onKeyDown = (event: KeyboardEvent): void => {
      // Autofill sends key events that have no key.
      if (!(event.ctrlKey || event.metaKey) || event.altKey || event.shiftKey || !/^k$/i.test(event.key)) return;
      event.preventDefault();
      setOpen(true);
    };
    document.addEventListener('keydown', onKeyDown, { signal: mounted.signal });
    return () => mounted.abort();
  }, []);

  return (
    <>
      <button
        type="button"
        aria-label="Jump to"
        aria-keyshortcuts="Control+K Meta+K"
        onPointerEnter={() => void load().catch(() => undefined)}
        onClick={() => setOpen(true)}
        className="flex h-8 shrink-0 items-center gap-2 rounded-md border px-2 text-muted hover:bg-raised hover:text-ink"
      >
        <Search aria-hidden className="size-4" strokeWidth={1.75} />
        <span className="max-md:hidden">Jump to</span>
        <kbd aria-hidden className="ml-auto font-sans text-xs max-md:hidden">
          Ctrl/⌘ K
        </kbd>
      </button>
      <Suspense>{open && <Palette onClose={() => setOpen(false)} />}</Suspense>
    </>
  );
}
