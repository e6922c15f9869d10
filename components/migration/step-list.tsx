import clsx from 'clsx';
import { Circle, CircleCheck, CircleX, LoaderCircle } from 'lucide-react';
import type { ReactNode } from 'react';
import type { MigrationView } from '@/lib/migration/api';
import { count } from '@/lib/numbers';
import { Card } from '../ui/card';

const LOOKS = {
  pending: { Icon: Circle, look: 'text-edge' },
  running: { Icon: LoaderCircle, look: 'text-accent motion-safe:animate-spin' },
  done: { Icon: CircleCheck, look: 'text-good' },
  failed: { Icon: CircleX, look: 'text-bad' },
};

const duration = (seconds: number): string =>
  seconds < 90 ? `${Math.max(1, seconds)} s` : `${Math.round(seconds / 60)} min`;

export function StepList({ migration: { steps, direction, secondsLeft } }: { migration: MigrationView }): ReactNode {
  const timeLeft = secondsLeft !== undefined && (
    <p className="pr-2.5 text-muted tabular-nums">About {duration(secondsLeft)} left. You can close this tab.</p>
  );
  return (
    <Card title={direction === 'back' ? 'Steps of the rollback' : 'Steps'} action={timeLeft}>
      <ol className="grid gap-2">
        {steps.map(({ name, title, state, done, total }) => {
          const { Icon, look } = LOOKS[state];
          return (
            <li
              key={name}
              aria-current={state === 'running' ? 'step' : undefined}
              className="flex items-center gap-2.5"
            >
              <Icon role="img" aria-label={state} className={clsx('size-4 shrink-0', look)} />
              <span
                className={clsx('flex-1', state === 'pending' && 'text-muted', state === 'running' && 'font-medium')}
              >
                {title}
              </span>
              {state === 'running' && total > 0 && (
                <span aria-hidden className="h-1.5 w-1/3 overflow-hidden rounded-full bg-raised">
                  <span
                    className="block h-full bg-accent transition-[width]"
                    style={{ width: `${(100 * done) / total}%` }}
                  />
                </span>
              )}
              <span className="text-xs text-muted tabular-nums">
                {total > 0 && (state === 'done' ? count(total) : `${count(done)} of ${count(total)}`)}
              </span>
            </li>
          );
        })}
      </ol>
    </Card>
  );
}
