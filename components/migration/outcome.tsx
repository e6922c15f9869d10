import { Play } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { MigrationView } from '@/lib/migration/api';
import { plural } from '@/lib/numbers';
import { listSome } from '@/lib/text';
import { call } from '../api/client';
import { useWriteDenial } from '../api/queries';
import { useAction } from '../api/use-action';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Form, Input } from '../ui/field';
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

  const resumeButton = (
    <Button tone="primary" denied={denied} disabled={resume.isPending} onClick={() => resume.mutate(undefined)}>
      <Play /> Resume
    </Button>
  );
  const imageForm = operator && (
    <Form className="flex gap-2" onSubmit={() => resume.mutate(image.trim())}>
      <Input
        aria-label="Operator image"
        placeholder="Operator image"
        value={image}
        onChange={({ target }) => setImage(target.value)}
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
          {error ?? 'The process that was running it has gone.'} Any platform admin can resume it, roll it back or
          abandon it.
        </Callout>
      ) : phase === 'Abandoned' ? (
        <Callout tone="warn" title="It was abandoned" action={migration.hasBackup && resumeButton}>
          Nothing is frozen any more, and other moves can start. {error && `It had stopped for this reason: ${error}`}
        </Callout>
      ) : (
        error && (
          <Callout tone="bad" title="The last run was withdrawn">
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
              It was started with the image <code>{operatorImage}</code>. If that is wrong, name another.
            </p>
          )}
          {awaiting.earliestTokenExpiry && (
            <p className="mt-1">
              Unless it does, the first of their tokens expires <RelativeTime at={awaiting.earliestTokenExpiry} />.
            </p>
          )}
        </Callout>
      )}
      {resume.error && <Callout tone="bad">{resume.error.message}</Callout>}
    </>
  );
}
