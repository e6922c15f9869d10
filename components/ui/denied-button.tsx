import { useId, useLayoutEffect, useRef, useState, type ComponentProps, type ReactNode } from 'react';
import { ASK_PLATFORM_ADMIN, tenantToAsk } from '@/lib/rbac/roles';
import { useCall } from '../api/client';
import { useSession } from '../api/queries';

const MARGIN_PX = 8;
/** With less room than this below its button, the reason stands above it. */
const ROOM_PX = 200;

/** A disabled button that shows why when it is pointed at, tapped or reached by keyboard. */
export function DeniedButton({ reason, ...button }: ComponentProps<'button'> & { reason: string }): ReactNode {
  const id = useId();
  const anchor = useRef<HTMLSpanElement>(null);
  const tip = useRef<HTMLSpanElement>(null);
  const [isHovered, setHovered] = useState(false);
  const [isFocused, setFocused] = useState(false);
  const isShown = isHovered || isFocused;

  // As a popover, no scrolling box or dialog clips it.
  useLayoutEffect(() => {
    const [box, element] = [anchor.current, tip.current];
    if (!isShown || !box || !element) return;
    const place = (): void => {
      const { top, bottom, right } = box.getBoundingClientRect();
      const opensUp = innerHeight - bottom < ROOM_PX && top > ROOM_PX;
      const left = Math.max(MARGIN_PX, Math.min(right, innerWidth - MARGIN_PX) - element.offsetWidth);
      element.style.inset = opensUp ? `auto auto ${innerHeight - top}px ${left}px` : `${bottom}px auto auto ${left}px`;
    };
    element.showPopover();
    place();
    addEventListener('scroll', place, true);
    return () => {
      removeEventListener('scroll', place, true);
      element.hidePopover();
    };
  }, [isShown]);

  return (
    <span
      ref={anchor}
      className="inline-flex"
      onPointerEnter={({ pointerType }) => setHovered(pointerType === 'mouse')}
      onPointerLeave={() => setHovered(false)}
    >
      <button
        {...button}
        type="button"
        disabled={false}
        aria-disabled
        aria-describedby={id}
        onFocus={() => setFocused(true)}
        onBlur={() => setFocused(false)}
        // Safari does not focus a button that is tapped.
        onClick={({ currentTarget }) => (currentTarget.focus(), setFocused(true))}
        onKeyDown={({ key }) => key === 'Escape' && (setFocused(false), setHovered(false))}
      />
      <span
        ref={tip}
        id={id}
        role="tooltip"
        popover="manual"
        className="w-80 max-w-[calc(100vw-1rem)] overflow-visible bg-transparent py-1.5"
      >
        <span className="block rounded-md border bg-surface p-2.5 text-left text-xs font-normal wrap-anywhere whitespace-normal text-ink shadow-lg">
          {reason}
          {isShown && <Contact reason={reason} />}
        </span>
      </span>
    </span>
  );
}

/** Only an owner may list a tenant's owners, so its contact is the nearest that anyone else can be told. */
function Contact({ reason }: { reason: string }): ReactNode {
  const name = tenantToAsk(reason);
  const tenant = useCall('GET /tenants/{name}', name ? { params: { name } } : null, { staleTime: 60_000 }).data;
  const helpUrl = useSession().data?.helpUrl;
  const contact = tenant?.contact ?? tenant?.inherited.contact;
  const text = contact
    ? `The contact for ${name} is ${contact}.`
    : helpUrl && reason.includes(ASK_PLATFORM_ADMIN) && `The platform team is at ${helpUrl.replace(/^mailto:/, '')}.`;
  return text && <span className="mt-1.5 block font-medium"> {text}</span>;
}
