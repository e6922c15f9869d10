import clsx from 'clsx';
import { Circle, CircleCheck, CircleX, LoaderCircle, Play } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { MigrationView } from '@/lib/migration/api';
import { imageFieldError } from '@/lib/migration/image';
import { count, plural } from '@/lib/numbers';
import { listSome } from '@/lib/text';
import { call } from '../api/client';
import { useWriteDenial } from '../api/queries';
import { useAction } from '../api/use-action';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { Form, TextField } from '../ui/field';
import { RelativeTime } from '../ui/time';

/** What a migration that is not running is waiting for, with the way forward. */
export function Outcome({ migration, refresh }: { migration: MigrationView; refresh(): unknown }): ReactNode {
  const { id, phase, error, awaiting, operator, operatorImage } = migration;
  const resume = useAction({
    mutationFn: (image?: string) =>
      call('POST /migrations/{id}/resume', { params: { id }, body: { operatorImage: image } }),
    onSuccess: refresh,
  });
  const denied = useWriteDenial();
  const [image, setImage] = useState('');
  const [imageError, setImageError] = useState<string>();
  const submitImage = (): void => {
    const fault = imageFieldError(image.trim());
    setImageError(fault);
    if (!fault) resume.mutate(image.trim());
  };

  const resumeButton = (
    <Button tone="primary" denied={denied} disabled={resume.isPending} onClick={() => resume.mutate(undefined)}>
      <Play /> Resume
    </Button>
  );
  const imageForm = operator && (
    <Form className="grid w-72 max-w-full gap-2" onSubmit={submitImage}>
      <TextField
        label="Operator image"
        error={imageError}
        value={image}
        onChange={(text) => {
          setImage(text);
          setImageError(undefined);
        }}
      />
      <Button type="submit" tone="primary" denied={denied} disabled={!image.trim() || resume.isPending}>
        {operatorImage ? 'Use this image' : 'Start the operator'}
      </Button>
    </Form>
  );

  return (
    <>
      {phase === 'Interrupted' ? (
        <Callout tone="bad" title="It was interrupted" action={resumeButton}>
          {error ?? 'The process that was running it has stopped.'} Any platform admin can resume it, roll it back or
          abandon it.
        </Callout>
      ) : phase === 'Abandoned' ? (
        <Callout tone="warn" title="It was abandoned" action={migration.hasBackup && resumeButton}>
          Nothing is blocked any more, and other moves can start. {error && `It had stopped for this reason: ${error}`}
        </Callout>
      ) : (
        error && (
          <Callout tone="bad" title="The last run was refused">
            {error}
          </Callout>
        )
      )}
      {awaiting && (
        <Callout
          tone="warn"
          title={`The operator has yet to reconcile ${plural(awaiting.count, 'control plane')}`}
          action={imageForm}
        >
          <p className="font-mono text-xs">
            {listSome(awaiting.examples.slice(0, 5))}
            {awaiting.count > 5 && ', …'}
          </p>
          {operator && operatorImage && (
            <p className="mt-1">
              It was started with the image <code>{operatorImage}</code>. If that is wrong, enter another.
            </p>
          )}
          {awaiting.earliestTokenExpiry && (
            <p className="mt-1">
              Their tokens are not renewed until it does, and the first expires{' '}
              <RelativeTime at={awaiting.earliestTokenExpiry} />.
            </p>
          )}
        </Callout>
      )}
      {resume.error && <Callout tone="bad">{resume.error.message}</Callout>}
    </>
  );
}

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
