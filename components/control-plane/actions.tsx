import clsx from 'clsx';
import { ArrowRightLeft, Ellipsis, Pencil, Snowflake, SquareTerminal, Sun, Trash2 } from 'lucide-react';
import Link from 'next/link';
import { useId, useState, type KeyboardEvent, type ReactNode } from 'react';
import { controlPlanePage, withQuery } from '@/lib/paths';
import { useWriteDenial } from '../api/queries';
import { useControlPlane } from '../shared/control-plane-context';
import { ButtonLink } from '../ui/button';
import { CloseDialog, LinkedDialogButton } from '../ui/dialog-button';
import { Popover } from '../ui/popover';
import { useUrlState } from '../ui/use-url-state';
import { DeleteDialog } from './delete-dialog';
import { EditDialog } from './edit-dialog';
import { FreezeDialog, LiftFreezeDialog } from './freeze';

const BEING_DELETED = 'It is already being deleted.';

/** The header's buttons. `contents` shows what Destroy would erase. */
export function Actions({ contents }: { contents: ReactNode }): ReactNode {
  const controlPlane = useControlPlane();
  const { namespace, name, denied, deletion, frozen } = controlPlane;
  const adminDenial = useWriteDenial();
  const deleteDenial = deletion ? BEING_DELETED : denied.delete;
  // The dialogs are held here, since the menu's items go when it closes.
  const [{ open }, update] = useUrlState<'open'>();
  const [dialog, setDialog] = useState<ReactNode>();

  const menu = (
    <div role="group" aria-label={`Actions for ${name}`} ref={focusFirst} onKeyDown={moveFocus}>
      {namespace && (
        <Item denied={adminDenial} href={withQuery('/migrations/move', { from: namespace, name })}>
          <ArrowRightLeft /> Move
        </Item>
      )}
      {frozen ? (
        <Item denied={adminDenial} onChoose={() => setDialog(<LiftFreezeDialog />)}>
          <Sun /> Lift freeze
        </Item>
      ) : (
        <Item denied={adminDenial ?? (deletion && BEING_DELETED)} onChoose={() => setDialog(<FreezeDialog />)}>
          <Snowflake /> Freeze
        </Item>
      )}
      <hr className="my-1" />
      <Item isDangerous denied={deleteDenial} onChoose={() => update({ open: 'delete' })}>
        <Trash2 /> Delete
      </Item>
    </div>
  );

  return (
    <>
      <ButtonLink tone="primary" denied={denied.view} href={`${controlPlanePage(controlPlane)}/access`}>
        <SquareTerminal /> Connect
      </ButtonLink>
      <LinkedDialogButton opensAs="edit" denied={denied.edit} dialog={<EditDialog />}>
        <Pencil /> Edit
      </LinkedDialogButton>
      <Popover aria-label="More actions" panel={menu}>
        <Ellipsis />
      </Popover>
      <CloseDialog value={() => setDialog(undefined)}>{dialog}</CloseDialog>
      {open === 'delete' && !deleteDenial && (
        <CloseDialog value={() => update({ open: undefined })}>
          <DeleteDialog contents={contents} />
        </CloseDialog>
      )}
    </>
  );
}

const itemsOf = (menu: HTMLElement): HTMLElement[] => [...menu.querySelectorAll<HTMLElement>('a, button')];

function focusFirst(menu: HTMLElement | null): void {
  // The panel is drawn before the browser shows it, and only what is shown can take the focus.
  if (menu) requestAnimationFrame(() => itemsOf(menu)[0]?.focus());
}

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const items = itemsOf(event.currentTarget);
  items.at((items.indexOf(event.target as HTMLElement) + step) % items.length)?.focus();
}

interface ItemProps {
  denied?: string | null;
  href?: string;
  onChoose?(): void;
  isDangerous?: boolean;
  children: ReactNode;
}

function Item({ denied, href, onChoose, isDangerous, children }: ItemProps): ReactNode {
  const reasonId = useId();
  const style = 'flex w-full items-center gap-2 rounded px-2 py-1.5 -outline-offset-2 [&>svg]:size-3.5';
  if (denied)
    return (
      <>
        <button
          type="button"
          aria-disabled
          aria-describedby={reasonId}
          className={clsx(style, 'cursor-not-allowed opacity-50')}
        >
          {children}
        </button>
        <p id={reasonId} className="pr-2 pb-1.5 pl-7.5 text-xs wrap-anywhere text-muted">
          {denied}
        </p>
      </>
    );
  const enabled = clsx(style, 'hover:bg-raised', isDangerous && 'text-bad');
  return href ? (
    <Link href={href} prefetch={false} className={enabled}>
      {children}
    </Link>
  ) : (
    <button
      type="button"
      className={enabled}
      onClick={({ currentTarget }) => {
        // This gives the focus back to the menu's button, where the dialog will then leave it.
        currentTarget.closest<HTMLElement>('[popover]')?.hidePopover();
        onChoose?.();
      }}
    >
      {children}
    </button>
  );
}
