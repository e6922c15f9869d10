import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';

/** A part of a long page, with its title in the margin and no box around it. */
export function Section({
  title,
  action,
  children,
}: {
  title: string;
  action?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section
      aria-label={title}
      className="grid grid-cols-1 gap-x-8 gap-y-3 py-6 first:pt-2 lg:grid-cols-[12rem_minmax(0,1fr)]"
    >
      <div className="flex flex-wrap items-baseline justify-between gap-2 lg:flex-col lg:items-start lg:justify-start">
        <h2 className="font-semibold">{title}</h2>
        {action}
      </div>
      <div className="grid max-w-3xl grid-cols-1 content-start gap-4">{children}</div>
    </section>
  );
}

interface AnswerProps {
  topic: string;
  /** The answer in a few words, for a reader who goes no further. */
  headline: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

/** One of the things that a page tells at a glance. */
export function Answer({ topic, headline, actions, children }: AnswerProps): ReactNode {
  return (
    <section aria-label={topic} className="grid min-w-0 grid-cols-1 content-start gap-1.5 wrap-anywhere">
      <h2 className="text-xs font-medium text-muted">{topic}</h2>
      <p className="text-base font-semibold tracking-tight">{headline}</p>
      {children}
      {actions && <div className="mt-1.5 flex flex-wrap items-center gap-2">{actions}</div>}
    </section>
  );
}

interface FoldProps {
  label: string;
  summary: ReactNode;
  /** It unfolds when this becomes true. The reader can always fold or unfold it. */
  open?: boolean;
  children: ReactNode;
}

/** One line, which unfolds to say more. */
export function Fold({ label, summary, open, children }: FoldProps): ReactNode {
  return (
    <section aria-label={label}>
      <details open={open} className="group/fold">
        <summary className="flex w-fit cursor-pointer list-none items-center gap-1.5 rounded py-0.5 text-muted hover:text-ink [&::-webkit-details-marker]:hidden">
          <ChevronRight aria-hidden className="size-3.5 shrink-0 group-open/fold:rotate-90" />
          {summary}
        </summary>
        <div className="grid max-w-3xl grid-cols-1 gap-2 pt-1 pb-2 pl-5 wrap-anywhere">{children}</div>
      </details>
    </section>
  );
}
