'use client';

import { Copy, History, Pencil, Plus, Trash2 } from 'lucide-react';
import { useRouter } from 'next/navigation';
import type { ReactNode } from 'react';
import type { BlueprintDetail } from '@/lib/blueprints/api';
import { blueprintPage } from '@/lib/blueprints/kinds';
import { keyOf } from '@/lib/kube/object';
import { plural } from '@/lib/numbers';
import { withQuery } from '@/lib/paths';
import { useSession } from '../api/queries';
import { directWrite } from '../api/use-change';
import { Choices } from '../shared/blueprint-choices';
import { Page } from '../shared/page';
import { ButtonLink } from '../ui/button';
import { Card } from '../ui/card';
import { ChangeDialog } from '../ui/change-dialog';
import { DialogButton } from '../ui/dialog-button';
import { Problems } from '../ui/problems';
import { Loaded, shownData } from '../ui/states';
import { Badge, Tag } from '../ui/status';
import { UsageList } from '../ui/usage-list';
import { useRouteRef } from '../ui/use-url-state';
import { Yaml } from '../ui/yaml';
import { describeAudience } from './audience';
import { BLUEPRINTS_TRAIL, routesOf, useBlueprint } from './queries';

export function BlueprintPage(): ReactNode {
  const ref = useRouteRef();
  const query = useBlueprint(ref);
  const shown = shownData(query);
  return (
    <Page
      trail={BLUEPRINTS_TRAIL}
      title={ref.name}
      beside={shown && <Tag>{shown.kind}</Tag>}
      description={shown && describeAudience(shown)}
      actions={shown && <Actions blueprint={shown} />}
    >
      <Loaded query={query}>
        {({ name, spec, problems, choices, users, manifest }) => (
          <>
            <Problems problems={problems} />
            <Card title="Variants">
              {spec.description && <p className="wrap-anywhere">{spec.description}</p>}
              <Choices choices={choices} />
            </Card>
            <div className="grid grid-cols-1 items-start gap-4 xl:grid-cols-2">
              <Card title="Used by">
                <UsageList
                  usage={users}
                  beside={({ variant, outOfDate }) => (
                    <>
                      {variant && <Tag>{variant}</Tag>}
                      {outOfDate && <Badge Icon={History} word="Out of date" colour="text-warn" />}
                    </>
                  )}
                />
              </Card>
              <Yaml text={manifest} fileName={`${name}.yaml`} />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Actions({ blueprint }: { blueprint: BlueprintDetail }): ReactNode {
  const router = useRouter();
  const mayNotCreate = useSession().data?.denied.create;
  const { namespace, name, users, denied, deleteProblems } = blueprint;
  const remove = directWrite(`DELETE ${routesOf(blueprint)}/{name}`, { params: blueprint });
  return (
    <>
      <ButtonLink href={`${blueprintPage(blueprint)}/edit`} denied={denied.edit}>
        <Pencil /> Edit
      </ButtonLink>
      <ButtonLink href={withQuery('/blueprints/new', { from: keyOf(blueprint) })}>
        <Copy /> Copy
      </ButtonLink>
      <DialogButton
        denied={denied.delete ?? deleteProblems[0]?.message}
        dialog={
          <ChangeDialog
            title={`Delete ${name}`}
            name={name}
            verb="Delete"
            change={remove}
            onDone={() => router.push('/blueprints')}
          >
            <p>
              The blueprint and its variants will be gone.{' '}
              {users.total === 0
                ? 'No control plane uses it.'
                : `${plural(users.total, 'control plane')} came from it, in namespaces that it is no longer open to. They keep their settings.`}
            </p>
          </ChangeDialog>
        }
      >
        <Trash2 /> Delete
      </DialogButton>
      <ButtonLink
        href={withQuery('/control-planes/new', { namespace, blueprint: keyOf(blueprint) })}
        tone="primary"
        denied={mayNotCreate}
      >
        <Plus /> New control plane
      </ButtonLink>
    </>
  );
}
