import clsx from 'clsx';
import { Upload } from 'lucide-react';
import Link from 'next/link';
import type { ComponentProps, ReactNode } from 'react';
import { DeniedButton } from './denied-button';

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
  /** Why the user cannot do this. The button then shows the reason in place of acting. */
  denied?: string | null;
  /** Each click of a double click counts, as when paging. */
  repeats?: boolean;
}

export function Button({ tone, denied, repeats, className, onClick, ...props }: Props): ReactNode {
  const style = clsx(buttonClass(tone), className);
  const once: typeof onClick = (event) => (event.detail > 1 && !repeats ? event.preventDefault() : onClick?.(event));
  if (!denied) return <button type="button" className={style} onClick={once} {...props} />;
  return <DeniedButton {...props} className={style} reason={denied} />;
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
