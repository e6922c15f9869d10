import type { RegistrationView } from '@/lib/api/responses';
import {
  controlPlaneParams,
  registrationCreate,
  registrationEdit,
  registrationParams,
} from '@/lib/control-planes/requests';
import { AppError } from '@/lib/errors';
import type { Fleet } from '@/lib/fleet/fleet';
import { guard } from '@/lib/guards/guard';
import { manifestYaml } from '@/lib/kube/manifest';
import { compareText, type Ref } from '@/lib/kube/object';
import { permission } from '@/lib/rbac/permissions';
import { readyCondition } from '@/lib/schemas/control-plane';
import { dryRunQuery } from '@/lib/schemas/fields';
import { REGISTRATIONS } from '@/lib/schemas/kinds';
import type { Registration } from '@/lib/schemas/kplane';
import type { List, Written } from '@/lib/schemas/replies';
import { findControlPlane } from '../cluster/find';
import { patchGuarded } from '../cluster/guarded-patch';
import { operation } from '../http/operation';
import type { Runtime } from '../runtime';
import { enforce, openForWrite } from '../writes';

type Params = Ref & { registration: string };

export const listRegistrations = operation({
  params: controlPlaneParams,
  async run({ runtime, caller, params }): Promise<List<RegistrationView>> {
    const fleet = await runtime.cache.open(caller, permission('list', REGISTRATIONS, { namespace: params.namespace }));
    const items = fleet.registrationsOf(params).map((registration) => viewOf(registration, fleet));
    return { items: items.sort((a, b) => compareText(a.name, b.name)) };
  },
});

export const createRegistration = operation({
  params: controlPlaneParams,
  query: dryRunQuery,
  body: registrationCreate,
  status: 201,
  async run(context) {
    const { runtime, caller, params, query, body } = context;
    const { namespace } = params;
    const { name, ...spec } = body;
    const fleet = await openForWrite(context, permission('create', REGISTRATIONS, { namespace }));
    await findControlPlane(runtime, fleet, params);
    const object: Registration = {
      metadata: { namespace, name },
      spec: { controlPlaneRef: { name: params.name }, ...spec },
    };
    enforce({ action: 'create', object }, fleet.claims, fleet);
    return writtenView(await caller.client.create(REGISTRATIONS, object, query), fleet);
  },
});

export const editRegistration = operation({
  params: registrationParams,
  query: dryRunQuery,
  body: registrationEdit,
  async run(context) {
    const { runtime, caller, params, query, body } = context;
    const { resourceVersion, ...spec } = body;
    const fleet = await openForWrite(context, permission('patch', REGISTRATIONS, refIn(params)));
    const edit = {
      resource: REGISTRATIONS,
      read: () => read(runtime, params),
      patch: { spec },
      resourceVersion,
      ...query,
    };
    return writtenView(await patchGuarded(caller, fleet, edit), fleet);
  },
});

export const deleteRegistration = operation({
  params: registrationParams,
  async run(context) {
    const { runtime, caller, params } = context;
    await openForWrite(context, permission('delete', REGISTRATIONS, refIn(params)));
    const { metadata } = await read(runtime, params);
    await caller.client.delete(REGISTRATIONS, { ...refIn(params), uid: metadata.uid });
    return refIn(params);
  },
});

function refIn({ namespace, registration }: Params): Ref {
  return { namespace, name: registration };
}

async function read({ cluster }: Runtime, params: Params): Promise<Registration> {
  const found = await cluster.service.get(REGISTRATIONS, refIn(params));
  if (found?.spec.controlPlaneRef.name === params.name) return found;
  throw new AppError('NotFound', `"${params.name}" has no Registration named "${params.registration}".`);
}

function viewOf(registration: Registration, fleet: Fleet): RegistrationView {
  const { metadata, spec, status } = registration;
  return {
    name: metadata.name,
    resourceVersion: metadata.resourceVersion ?? '',
    mode: spec.mode,
    services: spec.services,
    endpointRef: spec.endpointRef,
    kubeconfigSecretRef: spec.kubeconfigSecretRef,
    ready: status?.ready ?? false,
    reason: readyCondition(registration)?.reason ?? 'AwaitingOperator',
    resolvedEndpoint: status?.resolvedEndpoint,
    resolvedSecret: status?.resolvedKubeconfigSecretRef,
    problems: guard({ action: 'inspect', object: registration }, fleet.claims, fleet),
  };
}

function writtenView(registration: Registration, fleet: Fleet): Written<RegistrationView> {
  return { ...viewOf(registration, fleet), manifest: manifestYaml(registration) };
}
