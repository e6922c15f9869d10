import clsx from 'clsx';
import { Check, Copy } from 'lucide-react';
import { Fragment, useState, type ReactNode } from 'react';

/** A dash and an eight-digit hash. */
const TAIL_LENGTH = 9;

/** Text that gives way in the middle when room runs out, so that its hash stays in view. */
export function Shortened({ value }: { value: string }): ReactNode {
  const split = Math.max(0, value.length - TAIL_LENGTH);
  return (
    <span title={value} className="inline-flex max-w-full min-w-0 font-mono">
      <span className="sr-only select-none">{value}</span>
      {/* An empty first part would give the whole the wrong baseline. */}
      {split > 0 && (
        <span aria-hidden className="truncate">
          {value.slice(0, split)}
        </span>
      )}
      <span aria-hidden className="shrink-0 whitespace-pre">
        {value.slice(split)}
      </span>
    </span>
  );
}

/** A URL, hostname or path in full. It wraps at a dot, slash or dash, and inside a word only if that fills a line. */
export function Address({ value }: { value: string }): ReactNode {
  return (
    <span className="min-w-0 font-mono wrap-break-word">
      {value.split(/(?=[./][^./])/).map((part, index) => (
        <Fragment key={index}>
          {index > 0 && <wbr />}
          {part}
        </Fragment>
      ))}
    </span>
  );
}

/** A table has hundreds, and React passes over an element that it has seen before. */
const COPY_ICON = <Copy className="size-3.5" />;

interface CopyProps {
  value: string;
  label?: string;
  className?: string;
}

export function CopyButton({ value, label = value, className }: CopyProps): ReactNode {
  const [copied, setCopied] = useState(false);

  async function copy(): Promise<void> {
    // The clipboard is closed to a page served over plain http.
    if (!('clipboard' in navigator)) return void prompt('Copy this:', value);
    await navigator.clipboard.writeText(value);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }

  return (
    <button
      type="button"
      aria-label={copied ? 'Copied' : `Copy ${label}`}
      onClick={() => void copy()}
      className={clsx(
        '-my-0.5 grid size-6 shrink-0 place-items-center self-center rounded text-muted hover:bg-raised hover:text-ink',
        className,
      )}
    >
      {copied ? <Check className="size-3.5 text-good" /> : COPY_ICON}
    </button>
  );
}

export function Identifier({ value, children }: { value: string; children?: ReactNode }): ReactNode {
  return (
    <span className="group/identifier relative inline-flex max-w-full items-baseline gap-0.5 align-top">
      {children ?? <Shortened value={value} />}
      {/* A table has hundreds, and an icon that is only transparent would still be laid out and painted. */}
      <CopyButton value={value} className="pointer-fine:not-group-hover/identifier:not-focus-visible:*:hidden" />
    </span>
  );
}
