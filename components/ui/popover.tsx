import { useId, useState, type ComponentProps, type ReactNode } from 'react';
import { Button } from './button';

const WIDTH_PX = 224;
const GAP_PX = 4;
/** With less room than this below its button, it opens upwards. */
const ROOM_PX = 340;

interface Props extends ComponentProps<typeof Button> {
  /** Rendered only while it is open. */
  panel: ReactNode;
}

/** A button with a panel, which no scrolling box clips. The browser closes it on Escape or a click outside. */
export function Popover({ panel, ...button }: Props): ReactNode {
  const id = useId();
  const [place, setPlace] = useState<{ top: number; left: number; translate?: string }>();
  function placeBeside(element: Element): void {
    const { top, bottom, right } = element.getBoundingClientRect();
    const left = scrollX + Math.max(GAP_PX, right - WIDTH_PX);
    const opensUp = innerHeight - bottom < ROOM_PX && top > ROOM_PX;
    setPlace(
      opensUp ? { top: scrollY + top - GAP_PX, left, translate: '0 -100%' } : { top: scrollY + bottom + GAP_PX, left },
    );
  }
  return (
    <>
      <Button {...button} popoverTarget={id} onClick={({ currentTarget }) => placeBeside(currentTarget)} />
      <div
        id={id}
        popover="auto"
        onToggle={({ newState }) => newState === 'closed' && setPlace(undefined)}
        style={{ ...place, width: WIDTH_PX }}
        className="absolute rounded-md border bg-surface p-1 text-left text-ink shadow-lg"
      >
        {place && panel}
      </div>
    </>
  );
}
