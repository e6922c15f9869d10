import clsx from 'clsx';
import { Box, Braces, FileText, Layers, Network, Search, Server, type LucideIcon } from 'lucide-react';
import { useParams, usePathname, useRouter } from 'next/navigation';
import { useEffect, useId, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import { switchUrl, type Colour } from '@/lib/links/link';
import { samePlace } from '@/lib/links/place';
import { MAX_QUERY_LENGTH, RESULT_KINDS, type ResultKind, type SearchReply } from '@/lib/search/api';
import { exactFirst, isExact, rank, splitTypeQuery } from '@/lib/search/rank';
import { useCall } from '../api/client';
import { AS_TYPED } from '../api/queries';
import { useLinks } from '../shared/use-links';
import { Shortened } from '../ui/identifier';

type Item = Omit<SearchReply['items'][number], 'kind'> & { kind: ResultKind | 'cluster'; colour?: Colour };

const KINDS: Record<Item['kind'], { title: string; Icon: LucideIcon }> = {
  page: { title: 'Page', Icon: FileText },
  'control-plane': { title: 'Control plane', Icon: Box },
  tenant: { title: 'Tenant', Icon: Network },
  class: { title: 'Class', Icon: Layers },
  type: { title: 'Type', Icon: Braces },
  cluster: { title: 'Cluster', Icon: Server },
};

export function Palette({ onClose }: { onClose(): void }): ReactNode {
  const router = useRouter();
  const dialog = useRef<HTMLDialogElement>(null);
  const listId = useId();
  const [q, setQ] = useState('');
  // By its address, since a type that arrives late may go in above it.
  const [wanted, setWanted] = useState<string>();
  const [entered, setEntered] = useState(false);
  const { items, problems, isBusy, isCurrent, isFirstFinal } = useSearch(q);
  const active = Math.max(
    items.findIndex(({ href }) => href === wanted),
    Math.min(0, items.length - 1),
  );
  useEffect(() => dialog.current?.showModal(), []);

  // Enter may come before the results for what was typed, and then waits for them.
  const destination = entered && (wanted ? isCurrent : isFirstFinal) ? items[active]?.href : undefined;
  useEffect(() => {
    if (!destination) return;
    router.push(destination);
    dialog.current?.close();
  }, [destination, router]);

  function onKeyDown(event: KeyboardEvent): void {
    if (event.nativeEvent.isComposing) return;
    if (event.key === 'Enter') {
      event.preventDefault();
      setEntered(isBusy || items.length > 0);
    } else if ((event.key === 'ArrowDown' || event.key === 'ArrowUp') && items.length > 0) {
      event.preventDefault();
      const next = (active + (event.key === 'ArrowDown' ? 1 : items.length - 1)) % items.length;
      setWanted(items[next]?.href);
      document.getElementById(`${listId}-${next}`)?.scrollIntoView({ block: 'nearest' });
    }
  }

  return (
    <dialog
      ref={dialog}
      onClose={onClose}
      onClick={({ target, currentTarget }) => target === currentTarget && currentTarget.close()}
      aria-label="Jump to"
      className="mx-auto mt-[12dvh] w-xl max-w-[calc(100vw-1.5rem)] rounded-xl border bg-surface text-ink shadow-2xl backdrop:bg-[#000]/50"
    >
      <div className="flex items-center gap-2.5 border-b px-3.5">
        <Search aria-hidden className="size-4 shrink-0 text-muted" />
        <input
          role="combobox"
          aria-label="Search"
          aria-autocomplete="list"
          aria-expanded={items.length > 0}
          aria-controls={listId}
          aria-activedescendant={active >= 0 ? `${listId}-${active}` : undefined}
          autoComplete="off"
          autoCapitalize="none"
          spellCheck={false}
          maxLength={MAX_QUERY_LENGTH}
          placeholder="A control plane, tenant, class, page or type"
          value={q}
          onChange={({ target }) => {
            setQ(target.value);
            setWanted(undefined);
            setEntered(false);
          }}
          onKeyDown={onKeyDown}
          className="h-12 w-full min-w-0 text-base outline-none placeholder:text-muted"
        />
      </div>
      <ul
        id={listId}
        role="listbox"
        aria-label="Results"
        aria-busy={isBusy}
        hidden={items.length === 0}
        className="max-h-[50dvh] overflow-y-auto p-1.5"
      >
        {items.map(({ kind, name, detail, href, colour }, index) => {
          const { title, Icon } = KINDS[kind];
          return (
            <li
              key={`${kind} ${href}`}
              id={`${listId}-${index}`}
              role="option"
              aria-selected={index === active}
              onPointerMove={() => setWanted(href)}
              onClick={() => {
                router.push(href);
                dialog.current?.close();
              }}
              className={clsx(
                'relative flex h-9 cursor-pointer items-center gap-2.5 rounded-md px-2',
                index === active && 'bg-raised',
              )}
            >
              <Icon
                aria-hidden
                data-colour={colour}
                className={clsx('size-4 shrink-0', colour ? 'text-(--cluster)' : 'text-muted')}
                strokeWidth={1.75}
              />
              {kind === 'page' || kind === 'cluster' ? (
                <span className="truncate">{name}</span>
              ) : (
                <Shortened value={name} />
              )}
              <span className="min-w-12 flex-1 truncate text-xs text-muted">{detail}</span>
              <span className="ml-auto shrink-0 text-xs text-muted">{title}</span>
            </li>
          );
        })}
      </ul>
      <div role="status" className="grid gap-1 px-3.5 py-2 text-xs wrap-anywhere text-muted">
        {items.length === 0 && (isBusy || problems.length === 0) && (
          <p className="py-3 text-sm">{isBusy ? 'Searching…' : 'Nothing that you can see matches.'}</p>
        )}
        {problems.map((problem) => (
          <p key={problem} className="text-warn">
            {problem}
          </p>
        ))}
        <p>
          Types come from the control plane that is open, or the one you name: <code>deploy in dev</code>.
        </p>
      </div>
    </dialog>
  );
}

const TYPING_PAUSE_MS = 150;

interface Search {
  items: Item[];
  problems: string[];
  /** Results for what is typed have yet to arrive. Until `isCurrent`, even the first of those shown may be old. */
  isBusy: boolean;
  isCurrent: boolean;
  /** No type of exactly that name can still arrive and take the first place. */
  isFirstFinal: boolean;
}

/** Types are asked for apart from the rest, so that a slow control plane does not hold the list up. */
function useSearch(q: string): Search {
  const params = useParams<{ namespace?: string; name?: string }>();
  const inView = usePathname().startsWith('/control-planes/') ? params : {};
  const [settled, setSettled] = useState(q);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(q), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [q]);

  const switches = useSwitches(q);
  const kinds = RESULT_KINDS.filter((kind) => kind !== 'type');
  const cached = useCall('GET /search', { query: { q, kinds } }, AS_TYPED);
  const types = useCall('GET /search', { query: { q: settled, ...inView, kinds: ['type'] } }, AS_TYPED);
  const isCurrent = !cached.isPending && !cached.isPlaceholderData;
  const hasTypes = settled === q && !types.isPending && !types.isPlaceholderData;
  const parts = hasTypes ? [cached, types] : [cached];
  const items = exactFirst<Item>([...parts.flatMap(({ data }) => data?.items ?? []), ...switches]);
  const mayBeAType = !hasTypes && !items[0]?.exact && Boolean(inView.name ?? splitTypeQuery(q).controlPlane);
  return {
    items,
    problems: [...new Set(parts.flatMap(({ data, error }) => (error ? [error.message] : (data?.problems ?? []))))],
    isBusy: !isCurrent || !hasTypes,
    isCurrent,
    isFirstFinal: isCurrent && !mayBeAType,
  };
}

/** The same place in each linked cluster. Only the browser knows the place, so these do not come from the server. */
function useSwitches(q: string): Item[] {
  const switches = useLinks().map(({ name, origin, colour }) => ({
    name: `Switch to ${name}`,
    aliases: [name],
    href: switchUrl(origin, samePlace(location)),
    colour,
  }));
  return rank(switches, q).map((each) => ({ ...each, kind: 'cluster', exact: isExact(each, q) }));
}
