import clsx from 'clsx';
import { CircleAlert, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';

const TONES = {
  info: { Icon: Info, box: 'border-info/30 bg-info/6', icon: 'text-info' },
  warn: { Icon: TriangleAlert, box: 'border-warn/30 bg-warn/6', icon: 'text-warn' },
  bad: { Icon: CircleAlert, box: 'border-bad/30 bg-bad/6', icon: 'text-bad' },
};

interface Props {
  tone: keyof typeof TONES;
  title?: string;
  action?: ReactNode;
  children?: ReactNode;
}

export function Callout({ tone, title, action, children }: Props): ReactNode {
  const { Icon, box, icon } = TONES[tone];
  return (
    <div
      role={tone === 'bad' ? 'alert' : 'status'}
      className={clsx('flex flex-wrap items-center gap-x-3 gap-y-2 rounded-lg border px-3 py-2.5', box)}
    >
      <div className="flex min-w-0 flex-1 basis-64 gap-2.5">
        <Icon aria-hidden className={clsx('mt-0.5 size-4 shrink-0', icon)} />
        <div className="grid min-w-0 gap-1 wrap-anywhere">
          {title && <p className="font-medium">{title}</p>}
          {children && <div className="whitespace-pre-line">{children}</div>}
        </div>
      </div>
      {action}
    </div>
  );
}

export function Callouts({ tone, texts = [] }: Pick<Props, 'tone'> & { texts?: string[] }): ReactNode {
  return texts.map((text) => (
    <Callout key={text} tone={tone}>
      {text}
    </Callout>
  ));
}
