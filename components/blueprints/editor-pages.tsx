'use client';

import type { ReactNode } from 'react';
import type { BlueprintDetail } from '@/lib/blueprints/api';
import { blueprintPage } from '@/lib/blueprints/kinds';
import { refOf, type Ref } from '@/lib/kube/object';
import { useSession } from '../api/queries';
import { Page } from '../shared/page';
import { Loaded, Loading } from '../ui/states';
import { useRouteRef } from '../ui/use-route-ref';
import { useUrlState } from '../ui/use-url-state';
import { Editor } from './editor';
import { BLUEPRINTS_TRAIL, useBlueprint } from './queries';

export function NewBlueprintPage(): ReactNode {
  const [{ from }] = useUrlState<'from'>();
  return (
    <Page trail={BLUEPRINTS_TRAIL} title="New blueprint" description={from && `A copy of ${from}.`}>
      {from ? <EditorFrom source={refOf(from)} isNew /> : <EditorFor isNew />}
    </Page>
  );
}

export function EditBlueprintPage(): ReactNode {
  const ref = useRouteRef();
  return (
    <Page trail={[...BLUEPRINTS_TRAIL, { name: ref.name, href: blueprintPage(ref) }]} title="Edit blueprint">
      <EditorFrom source={ref} />
    </Page>
  );
}

function EditorFrom({ source, isNew }: { source: Ref; isNew?: boolean }): ReactNode {
  const query = useBlueprint(source);
  if (!query.isFetchedAfterMount) return <Loading />;
  return <Loaded query={query}>{(blueprint) => <EditorFor source={blueprint} isNew={isNew} />}</Loaded>;
}

function EditorFor(props: { source?: BlueprintDetail; isNew?: boolean }): ReactNode {
  return <Loaded query={useSession()}>{(session) => <Editor {...props} session={session} />}</Loaded>;
}
