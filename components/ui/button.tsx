import clsx from 'clsx';
import { Upload } from 'lucide-react';
import Link from 'next/link';
import { useId, type ComponentProps, type ReactNode } from 'react';

const TONES = {
  plain: 'border border-edge bg-surface hover:bg-raised',
  primary: 'bg-accent text-on-accent hover:bg-accent/90',
  danger: 'bg-bad text-on-accent hover:bg-bad/90',
  quiet: 'text-muted hover:bg-raised hover:text-ink',
};

export function buttonClass(tone: keyof typeof TONES = 'plain'): string {
  return clsx(
    'inline-flex h-8 shrink-0 items-center justify-center gap-1.5 rounded-md px-2.5 font-medium whitespace-nowrap transition-colors [&>svg]:size-3.5',
    'disabled:cursor-not-allowed disabled:opacity-50 aria-disabled:cursor-not-allowed aria-disabled:opacity-50',
    TONES[tone],
  );
}

interface Props extends ComponentProps<'button'> {
  tone?: keyof typeof TONES;
  /** Why the user cannot do this. The button stays focusable, so that the reason can be reached by keyboard. */
  denied?: string | null;
  /** Each click of a double click counts, as when paging. */
  repeats?: boolean;
}

export function Button({ tone, denied, repeats, className, onClick, ...props }: Props): ReactNode {
  const reasonId = useId();
  const style = clsx(buttonClass(tone), className);
  const once: typeof onClick = (event) => (event.detail > 1 && !repeats ? event.preventDefault() : onClick?.(event));
  if (!denied) return <button type="button" className={style} onClick={once} {...props} />;
  return (
    <span className="group relative inline-flex">
      <button {...props} type="button" className={style} disabled={false} aria-disabled aria-describedby={reasonId} />
      <span
        id={reasonId}
        role="tooltip"
        className="z-30 hidden rounded-md border bg-surface p-2 text-left text-xs font-normal wrap-anywhere whitespace-normal text-ink shadow-lg group-focus-within:block group-hover:block max-md:fixed max-md:inset-x-4 max-md:bottom-4 md:absolute md:top-full md:right-0 md:mt-1.5 md:w-72"
      >
        {denied}
      </span>
    </span>
  );
}

interface ButtonLinkProps extends Pick<ComponentProps<typeof Button>, 'tone' | 'denied' | 'children'> {
  href: string;
}

/** A link that looks like a button, and is a disabled one with the reason where it would lead to a refusal. */
export function ButtonLink({ href, tone, denied, children }: ButtonLinkProps): ReactNode {
  return denied ? (
    <Button tone={tone} denied={denied}>
      {children}
    </Button>
  ) : (
    <Link href={href} prefetch={false} className={buttonClass(tone)}>
      {children}
    </Link>
  );
}

export function FileButton({ onPick, children }: { onPick(file: File): void; children: ReactNode }): ReactNode {
  return (
    <label className={clsx(buttonClass(), 'cursor-pointer outline-accent has-focus-visible:outline-2')}>
      <Upload /> {children}
      <input
        type="file"
        className="sr-only"
        onChange={({ target }) => {
          const [file] = target.files ?? [];
          if (file) onPick(file);
          // So that the same file can be chosen again once it has been corrected.
          target.value = '';
        }}
      />
    </label>
  );
}
