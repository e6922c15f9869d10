import { Download } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Issue } from '@/lib/migration/api';
import { assignmentsOf } from '@/lib/migration/assign';
import { send } from '../api/client';
import { useAction } from '../api/use-action';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { download } from '../ui/download';
import { Field, Form, Input } from '../ui/field';
import { PlanReview } from './plan-review';
import type { DraftProps } from './use-draft';

export function ReviewScreen({ inventory, draft, edit }: DraftProps): ReactNode {
  const [image, setImage] = useState(draft.operatorImage);
  const [operator] = inventory.operators;
  const body = {
    assignments: assignmentsOf(inventory.candidates, draft),
    defaultNamespace: draft.defaultNamespace || undefined,
    operatorImage: (operator && draft.operatorImage) || undefined,
  };
  const manifests = useAction({
    mutationFn: async () => (await send('POST /migrations/manifests', { body })).blob(),
    onSuccess: (content) => download('namespaced-manifests.yaml', content),
  });

  const keepInDefault = (names: string[]): void =>
    edit({ chosen: { ...draft.chosen, ...Object.fromEntries(names.map((name) => [name, 'default'])) } });
  const actionFor = ({ code }: Issue, names: string[], label: string): ReactNode =>
    code === 'HiddenFromCli' && (
      <button
        type="button"
        className="font-sans link"
        aria-label={`Keep ${label} in default`}
        onClick={() => keepInDefault(names)}
      >
        Keep {names.length > 1 && 'all '}in default
      </button>
    );

  return (
    <>
      {operator && (
        <Card title="Afterwards">
          <Form onSubmit={() => edit({ operatorImage: image.trim() })} className="max-w-2xl">
            <Field
              label="Operator image"
              hint={`The namespaced release, to start in place of ${operator.image}. Left empty, the operator stays stopped.`}
            >
              {(control) => (
                <Input
                  {...control}
                  value={image}
                  onChange={({ target }) => setImage(target.value)}
                  onBlur={() => edit({ operatorImage: image.trim() })}
                />
              )}
            </Field>
          </Form>
        </Card>
      )}
      {manifests.error && <Callout tone="bad">{manifests.error.message}</Callout>}
      <PlanReview
        route="POST /migrations"
        body={body}
        verb="migrate"
        actionFor={actionFor}
        consequences="The operator is stopped, writes are frozen, and the CRDs are deleted and created again. Every object is backed up first, and gets a new UID and creation time. It can be rolled back."
        downloads={
          <Button disabled={manifests.isPending} onClick={() => manifests.mutate()}>
            <Download /> Manifests
          </Button>
        }
      />
    </>
  );
}
