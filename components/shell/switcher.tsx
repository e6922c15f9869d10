import { Check, ChevronsUpDown, Globe } from 'lucide-react';
import Link from 'next/link';
import { useId, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import { compareText } from '@/lib/kube/object';
import { switchUrl } from '@/lib/links/link';
import type { OwnCluster } from '@/lib/links/own';
import { samePlace } from '@/lib/links/place';
import { useLinks } from '../shared/use-links';
import { ClusterName } from '../ui/cluster-name';

const ROW = 'flex min-h-9 items-center gap-2 rounded-md px-2.5 py-1.5 -outline-offset-2';
const CHOICE = `${ROW} hover:bg-raised focus:bg-raised`;

/** Covers the cluster's bar with a button, which lists the same place in each linked cluster. */
export function Switcher({ cluster }: { cluster: OwnCluster }): ReactNode {
  const id = useId();
  const panel = useRef<HTMLElement>(null);
  const [place, setPlace] = useState('/');
  // Sorted, so that the list is the same in every cluster.
  const clusters = [{ ...cluster, origin: undefined }, ...useLinks()].sort((a, b) => compareText(a.name, b.name));
  const choices = (): HTMLElement[] => [...(panel.current?.querySelectorAll('a') ?? [])];
  const close = (): void => panel.current?.hidePopover();

  function onKeyDown(event: KeyboardEvent): void {
    const all = choices();
    const at = all.indexOf(event.target as HTMLElement);
    const next = { ArrowDown: (at + 1) % all.length, ArrowUp: Math.max(at, 0) - 1, Home: 0, End: -1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    all.at(next)?.focus();
  }

  return (
    <>
      <ChevronsUpDown aria-hidden className="ml-auto size-4 shrink-0" />
      <button
        type="button"
        aria-label={`Switch cluster from ${cluster.name}`}
        title={cluster.name}
        popoverTarget={id}
        className="absolute inset-0 -outline-offset-4 outline-(--on-cluster) hover:bg-(--on-cluster)/10"
      />
      <nav
        ref={panel}
        id={id}
        popover="auto"
        aria-label="Switch cluster"
        // Filters change the URL without rendering the shell, so the place is read each time that this opens.
        onBeforeToggle={() => setPlace(samePlace(location))}
        onToggle={({ newState }) => newState === 'open' && choices()[0]?.focus()}
        onBlur={({ relatedTarget }) => relatedTarget?.matches(`:not([popovertarget], [popover] *)`) && close()}
        onKeyDown={onKeyDown}
        className="fixed top-10 left-2 max-h-[calc(100dvh-4rem)] w-80 max-w-[calc(100vw-1rem)] rounded-lg border bg-surface p-1 text-sm font-normal text-ink shadow-xl md:top-12"
      >
        <p className="px-2.5 py-1.5 text-xs text-muted">Go to the same place in</p>
        {clusters.map(({ name, colour, origin }) =>
          origin ? (
            <a key={name} href={switchUrl(origin, place)} onClick={close} className={CHOICE}>
              <ClusterName name={name} colour={colour} wraps />
              <span className="min-w-0 flex-1 truncate text-right text-xs text-muted">{new URL(origin).host}</span>
            </a>
          ) : (
            <p key={name} aria-current className={ROW}>
              <ClusterName name={name} colour={colour} wraps />
              <span className="ml-auto flex shrink-0 items-center gap-1 text-xs text-muted">
                <Check aria-hidden className="size-3.5" /> You are here
              </span>
            </p>
          ),
        )}
        <hr className="-mx-1 my-1" />
        <Link href="/clusters" prefetch={false} onClick={close} className={`${CHOICE} font-medium`}>
          <Globe aria-hidden className="-mx-0.5 size-3.5 text-muted" /> All clusters
        </Link>
      </nav>
    </>
  );
}
